tutti_library(report USES store bundle PRIVATE nlohmann_json::nlohmann_json)
tutti_embed(tutti_report assets/lookup.h.in lookup_template)
tutti_embed(tutti_report assets/report.css report_style)
tutti_embed(tutti_report assets/report.js report_script)
