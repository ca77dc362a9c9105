# A locale with a decimal comma, built here since the system need not have one.
set(locales ${PROJECT_BINARY_DIR}/locales)
add_custom_command(
  OUTPUT ${locales}/de_DE/LC_NUMERIC
  COMMAND ${CMAKE_COMMAND} -E make_directory ${locales}
  COMMAND localedef -i de_DE -f ISO-8859-1 ${locales}/de_DE
  VERBATIM)
add_custom_target(comma-locale DEPENDS ${locales}/de_DE/LC_NUMERIC)
add_dependencies(test_robustness_locale comma-locale)
target_compile_definitions(test_robustness_locale PRIVATE LOCALE_FOLDER="${locales}")
