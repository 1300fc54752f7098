#include "tools/live/pieces.h"

enum { PIECE = 1 << 16, FEWEST_PIECES = 4 };

static int item_count(const dg_made_call *call) {
  const dg_value self = call->inputs.arguments[0];
  return self.kind == DG_VALUE_LIST ? self.count : 1;
}

/* Of a list, or else the value itself. An optional list is empty. */
static dg_value item_of(dg_value value, int item) {
  if (value.kind != DG_VALUE_LIST) return value;
  return item < value.count ? value.items[item] : dg_none();
}

static dg_array array_of(const dg_made_call *call, dg_value value, int item) {
  return dg_workspace_info(&call->space, item_of(value, item)).array;
}

/* Whether each of its tensors has the first operand's shape, or is an operand of one number. */
static bool lines_up(const dg_made_call *call, dg_value value, bool is_result) {
  const int items = item_count(call);
  if (value.kind == DG_VALUE_LIST && value.count && value.count != items) return false;
  for (int item = 0; item < items; item++) {
    if (item_of(value, item).kind != DG_VALUE_TENSOR) continue;
    const dg_array own = array_of(call, value, item);
    const dg_array shape = array_of(call, call->inputs.arguments[0], item);
    if (!dg_array_same_shape(&own, &shape) && (is_result || own.rank)) return false;
  }
  return true;
}

bool dg_has_pieces(dg_made_call *call) {
  bool has = json_is_true(json_object_get(call->line, "pointwise")) && !call->done.damage &&
             call->traced->elements >= (int64_t)FEWEST_PIECES * PIECE;
  for (size_t i = 0; has && i < call->scenario.spec.row->schema->parameters.count; i++)
    has = lines_up(call, call->inputs.arguments[i], false);
  for (int i = 0; has && i < call->done.results.count; i++)
    has = lines_up(call, call->done.results.items[i], true);
  return has;
}

static dg_value piece_of(dg_pieces *pieces, dg_value whole) {
  dg_workspace *space = &pieces->space;
  if (whole.kind == DG_VALUE_LIST && whole.count == 0) return whole;
  const dg_array array = array_of(pieces->call, whole, pieces->item);
  dg_value piece = item_of(whole, pieces->item);
  if (piece.kind == DG_VALUE_TENSOR && dg_array_count(&array) > PIECE) {
    piece = DG_CALL(space, "view", piece, dg_workspace_integers(space, &(int64_t){-1}, 1));
    piece = DG_CALL(space, "slice.Tensor", piece, dg_integer(0), dg_integer(pieces->first),
                    dg_integer(pieces->first + PIECE));
  }
  if (whole.kind != DG_VALUE_LIST) return piece;
  const dg_value list = dg_workspace_list(space, 1);
  list.items[0] = piece;
  return list;
}

bool dg_next_piece(dg_pieces *pieces, dg_inputs *inputs, dg_execution *done) {
  const dg_made_call *call = pieces->call;
  if (pieces->item == item_count(call)) return false;
  dg_workspace_reset(&pieces->space, call->space.torch);
  *inputs = (dg_inputs){0};
  for (size_t i = 0; i < call->scenario.spec.row->schema->parameters.count; i++)
    inputs->arguments[i] = piece_of(pieces, call->inputs.arguments[i]);
  *done = (dg_execution){.results = dg_workspace_list(&pieces->space, call->done.results.count),
                         .names = call->done.names};
  for (int i = 0; i < done->results.count; i++)
    done->results.items[i] = piece_of(pieces, call->done.results.items[i]);
  done->status = pieces->space.status;

  const dg_array shape = array_of(call, call->inputs.arguments[0], pieces->item);
  pieces->first += PIECE;
  if (pieces->first >= dg_array_count(&shape)) {
    pieces->first = 0;
    pieces->item++;
  }
  return true;
}
