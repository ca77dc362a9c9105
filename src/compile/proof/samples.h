/* The value of every term on a few inputs. Terms that differ on one are not equal, and terms that
 * agree on all are worth a proof. */
#ifndef COMPILE_PROOF_SAMPLES_H
#define COMPILE_PROOF_SAMPLES_H

#include "base/random.h"
#include "compile/proof/terms.h"

enum { MOST_SAMPLES = 64 };

/* Set the first three members. */
struct samples {
    struct terms *terms;
    const uint32_t *const *inputs; /* images of memory; NULL to draw each input within its range */
    uint32_t count;
    struct random random;
    ARRAY(uint32_t) constants; /* that drawn inputs come near */
    ARRAY(const uint32_t *) rows;
};

/* A value for each sample. It evaluates every term up to this one. */
const uint32_t *samples_of(struct samples *samples, term wanted);

bool samples_agree(struct samples *samples, term left, term right);
/* Whether it has one value on all of them. */
bool samples_are_uniform(struct samples *samples, term number);

/* Whether inputs drawn within their ranges tell two terms apart. Many terms get fewer rounds. */
bool samples_refute(struct terms *terms, term left, term right, uint32_t most_rounds);

/* The first sample that meets the assumptions and tells the two apart, or -1. */
int samples_find_difference(struct samples *samples, term left, term right);

#endif
