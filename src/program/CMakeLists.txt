tutti_library(program USES job)
tutti_embed(tutti_program tutti_prelude.h prelude_text)
