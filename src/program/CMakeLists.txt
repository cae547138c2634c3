tutti_library(program USES job)
tutti_embed(tutti_program ../backends/tutti_prelude.h prelude_text)
