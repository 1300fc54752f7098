/* Cuts a large pointwise call into small calls, whose references fit in the processor's cache. */
#ifndef DG_TOOLS_LIVE_PIECES_H
#define DG_TOOLS_LIVE_PIECES_H

#include "tools/live/made_call.h"

/* Zero-initialise, then set `call`. */
typedef struct dg_pieces {
  dg_made_call *call;
  int item;      /* of the call's lists */
  int64_t first; /* element of that item */
  dg_workspace space;
} dg_pieces;

/* Whether the call is large, and each result's element depends only on the operands' there. */
bool dg_has_pieces(dg_made_call *call);
/* Gives the next piece's arguments and results, which last until the next. False at the end. */
bool dg_next_piece(dg_pieces *pieces, dg_inputs *inputs, dg_execution *done);

#endif
