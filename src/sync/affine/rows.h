/* Delinearisation: x[i * m + j], which is not affine, is x[i][j] where 0 <= j < m. */
#ifndef SYNC_AFFINE_ROWS_H
#define SYNC_AFFINE_ROWS_H

#include "sync/affine/translate.h"

/* A use of a growing parameter that is a factor in a sum, or NULL. */
const struct expression *sync_find_row_length(const struct translator *translator,
                                              const struct expression *subscript);

/* From the domain to [row, column]. NULL unless that is affine, and the length always above 0. */
isl_map *sync_translate_rows(struct translator *translator, isl_set *domain,
                             const struct expression *subscript, const struct expression *length);
/* From the domain to every row, and each of its columns, of which there is at least one. */
isl_map *sync_rows_and_columns(struct translator *translator, isl_set *domain,
                               const struct expression *length);

#endif
