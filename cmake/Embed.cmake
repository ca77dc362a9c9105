# Writes OUTPUT, a C file that holds the bytes of FILES in a table named SYMBOL.
set(arrays "")
set(rows "")
set(number 0)
foreach(path ${FILES})
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  get_filename_component(name ${path} NAME)
  string(APPEND arrays "static const unsigned char file${number}[] = {${bytes}0};\n")
  string(APPEND rows "{\"${name}\", (const char *)file${number}, sizeof file${number} - 1},\n")
  math(EXPR number "${number} + 1")
endforeach()
file(WRITE ${OUTPUT} "#include \"base/embedded.h\"\n${arrays}"
                     "const struct embedded_file ${SYMBOL}[] = {\n${rows}{0}};\n")
