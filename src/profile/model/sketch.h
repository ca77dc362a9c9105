/* The one place where vertices are stored: the first few of a region, for drawing. */
#ifndef PROFILE_MODEL_SKETCH_H
#define PROFILE_MODEL_SKETCH_H

#include "profile/model/block.h"

struct sketch;

struct sketch *profile_sketch_create(struct arena *arena, struct record *record);

/* Needs the accesses after the first graph has seen them. Returns false once it is full. */
bool profile_sketch_add(struct sketch *sketch, struct block_reader reader, struct access *accesses);

#endif
