#include "data/basic.h"

#define LAYOUT_ENTRY(name, c_type, ...) \
    [CONVENE_##name] = DENSE_LAYOUT(    \
        sizeof(c_type), CONVENE_##name == CONVENE_BYTE ? SIGNATURE_ANY : CONVENE_##name),
const struct layout basic_layouts[BASIC_TYPE_END] = {FOR_EACH_BASIC_TYPE(LAYOUT_ENTRY, )};

struct layout sized_layout(size_t size)
{
    /* Elements of different sizes disagree, and none agrees with a basic type. */
    return (struct layout)DENSE_LAYOUT(size, (uint32_t)size | UINT32_C(1) << 31);
}

#define NAME_ENTRY(name, c_type, ...) [CONVENE_##name] = {#name, sizeof(c_type)},
__attribute__((weak)) const struct named_type named_types[NAMED_SIGNATURES] = {
    [SIGNATURE_ANY] = {"BYTE", 1}, FOR_EACH_BASIC_TYPE(NAME_ENTRY, )};

const char *signature_name(uint32_t signature)
{
    const char *name = signature < NAMED_SIGNATURES ? named_types[signature].name : NULL;
    return name ? name : "a user-defined type";
}
