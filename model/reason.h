/* What a record's reason has in common with those of other cases. */
#ifndef DG_MODEL_REASON_H
#define DG_MODEL_REASON_H

#include "model/record.h"

/* Appends the record's reason, less what varies from case to case: numbers, the dtype, "aten::"
 * names. */
void dg_record_cause(const dg_record *record, dg_text *cause);

#endif
