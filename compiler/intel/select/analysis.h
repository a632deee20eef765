/* What selection needs to know about each IR value before it reaches it, at any width. */
#ifndef INTEL_SELECT_ANALYSIS_H
#define INTEL_SELECT_ANALYSIS_H

#include "ir/ir.h"

struct select_value_info {
    uint32_t block;
    ir_ref next_user;        /* Of a `bcsel`: the next in its block with its condition. */
    uint16_t condition_uses; /* Uses that want it in a flag. */
    uint8_t payload_uses;
    uint8_t components;      /* Of a vector: a bit for each that is read. */
    uint8_t predicated_arm;  /* Of a `bcsel`: the source computed under its flag, or 0. */
    bool loses_flag : 1;     /* Other conditions will evict its flag before `next_user`. */
    bool needs_register : 1; /* Some use is not a condition. */
    bool needs_vector : 1;   /* Some use is a payload or a phi. */
    bool leaves_block : 1;   /* Some use is in another block. */
    bool integer_use : 1;    /* Some use may see its bits as something other than a float. */
    bool normal_float : 1;   /* Flushing a denormal would not change it. */
    bool deferred : 1;       /* Not computed where it stands: each user folds it in. */
    bool chained : 1;        /* An `iand` or `ior` made by predicating a comparison. */
    bool saturated : 1;      /* Its one use is an `fsat`, which it performs itself. */
    bool can_run_once : 1;   /* It and all that it is made from can be scalars. */
    bool same_in_thread : 1; /* It is computed once for all channels; see `select_runs_once`. */
    bool convergent : 1;     /* The same in all running channels, helpers and discarded ones too. */
    /* It is, or goes into, something that is wanted as a scalar, such as an index into an array of
     * resources. So it is one if it can be, at any width. */
    bool feeds_index : 1;
    /* If it follows from the channel's number, the width and constants alone: the height of that
     * expression, and whether the channel's number is in it. */
    uint8_t lane_depth : 3;
    bool varies_by_lane : 1;
};

struct select_analysis {
    struct select_value_info *values;
    const struct select_block_part *block_parts; /* See uniform_loads.h. */
    uint32_t *uses;
    ir_ref *partners;
    /* As in ir/divergence.h. All are taken to be, unless the shader has a use for knowing. */
    const bool *divergent;
    uint32_t systems, barycentrics; /* A bit for each that is read. */
    ir_ref first_discard;
    /* The last instruction that reads neighbouring pixels. Before it, a result may go into a
     * derivative, so helpers must compute it too. */
    ir_ref last_quad;
    bool discards_in_branch, writes_memory, indexes_resources;
    bool has_branches, has_loads, has_subgroup_operations;
    bool has_divergent_index; /* Into resources. Only the live channels are sure to agree on it. */
};

struct select_analysis select_analyse(struct arena *arena, const struct ir_shader *shader);

/* uniformity.c: sets `divergent`, and each value's `can_run_once` and `lane_depth`. */
void select_find_uniform_values(struct arena *arena, const struct ir_shader *shader,
                                struct select_analysis *analysis);
/* For a value that has a `lane_depth`. */
uint32_t select_evaluate_for_lane(const struct ir_shader *shader, ir_ref value, unsigned width,
                                  unsigned lane);

static inline bool is_loop_phi(const struct ir_inst *inst, ir_ref at)
{
    return inst->op == IR_PHI && inst->count == 2 && inst->src[1] >= at;
}

/* Whether a dword that lies in the qwords of a vector is read from there. Each reader then takes
 * eight channels at a time, and the qwords stay live, so it is better moved out for several. */
static inline bool select_stays_in_qwords(const struct select_analysis *analysis, ir_ref value)
{
    return analysis->uses[value] == 1 && !analysis->values[value].leaves_block;
}

/* Whether a source of a pack is a conversion to a half that writes straight into its place. */
static inline bool select_converts_into_pack(const struct ir_shader *shader,
                                             const struct select_analysis *analysis, ir_ref value)
{
    unsigned op = shader->insts[value].op;
    return (op == IR_F2F16 || op == IR_F2F16_RTZ || op == IR_F2F16_RTNE) &&
           analysis->uses[value] == 1 && !analysis->values[value].leaves_block &&
           !(ir_float_modes(shader) & IR_FLUSH_DENORMALS_16);
}

/* Whether a comparison's opposite is a comparison too; a NaN prevents it for the ordered ones. */
static inline bool can_invert(unsigned op)
{
    return op != IR_FLT && op != IR_FGE;
}

/* Whether a `bcsel` may treat its arms as floats. */
static inline bool selects_floats(const struct select_value_info *info)
{
    return !info->integer_use || info->normal_float;
}

#endif
