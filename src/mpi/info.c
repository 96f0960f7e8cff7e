#include "mpi/info.h"

#include <errno.h>
#include <stdio.h>

#include "mpi/binding.h"

void mpi_info_clear(struct mpi_info *info)
{
    for (int i = 0; i < info->count; i++) {
        free(info->entries[i].key);
        free(info->entries[i].value);
    }
    free(info->entries);
    *info = (struct mpi_info){0};
}

static void discard(struct mpi_rank *self, void *info)
{
    (void)self;
    mpi_info_clear(info);
    free(info);
}

static const struct handle_kind info_kind = {"info object", "MPI_INFO_NULL", MPI_INFO_NULL,
                                             MPI_ERR_INFO, .discard = discard};

static struct info_entry *entry_of(const struct mpi_info *info, const char *key)
{
    for (int i = 0; i < info->count; i++)
        if (strcmp(info->entries[i].key, key) == 0)
            return &info->entries[i];
    return NULL;
}

const char *mpi_info_value(const struct mpi_info *info, const char *key)
{
    const struct info_entry *entry = entry_of(info, key);
    return entry ? entry->value : NULL;
}

/* An entry with no value yet, or NULL without memory. */
static struct info_entry *append(struct mpi_info *info, const char *key)
{
    struct info_entry *entries =
        reallocarray(info->entries, (size_t)info->count + 1, sizeof *entries);
    if (!entries)
        return NULL;
    info->entries = entries;
    entries[info->count] = (struct info_entry){strdup(key), NULL};
    return entries[info->count].key ? &entries[info->count++] : NULL;
}

int mpi_info_set(struct mpi_info *info, const char *key, const char *value)
{
    char *copy = strdup(value);
    struct info_entry *entry = entry_of(info, key);
    if (!copy || (!entry && !(entry = append(info, key)))) {
        free(copy);
        return fail_no_memory();
    }
    free(entry->value);
    entry->value = copy;
    return MPI_SUCCESS;
}

int mpi_info_merge(struct mpi_info *to, const struct mpi_info *from)
{
    for (int i = 0; i < from->count; i++)
        TRY(mpi_info_set(to, from->entries[i].key, from->entries[i].value));
    return MPI_SUCCESS;
}

static int publish(struct mpi_rank *self, const struct mpi_info *info, MPI_Info *handle)
{
    if (!handle)
        return fail(MPI_ERR_ARG, "the place for the info object is NULL");
    struct mpi_info *copy = calloc(1, sizeof *copy);
    if (!copy)
        return fail_no_memory();
    MPI_Info made =
        mpi_info_merge(copy, info) ? NULL : handle_create(&self->commons.handles, &info_kind, copy);
    if (!made) {
        discard(self, copy);
        return MPI_ERR_NO_MEM;
    }
    *handle = made;
    return MPI_SUCCESS;
}

int mpi_info_publish(struct mpi_rank *self, const struct mpi_info *info, MPI_Info *handle)
{
    USE_COMMONS(self);
    commons->call = self->core->call;
    return publish(self, info, handle);
}

static int find_environment(struct mpi_rank *self, struct mpi_info **info)
{
    *info = &self->commons.environment;
    if ((*info)->count > 0)
        return MPI_SUCCESS;
    char size[sizeof "-2147483648"];
    snprintf(size, sizeof size, "%d", self->comm_world.size);
    TRY(mpi_info_set(*info, "command", program_invocation_name));
    TRY(mpi_info_set(*info, "maxprocs", size));
    return mpi_info_set(*info, "mpi_memory_alloc_kinds", "mpi,system");
}

static int find(struct mpi_rank *self, MPI_Info handle, struct mpi_info **info)
{
    if (handle == MPI_INFO_ENV)
        return find_environment(self, info);
    *info = handle_object(&self->commons.handles, &info_kind, handle);
    return *info ? MPI_SUCCESS : handle_error(&self->commons.handles, &info_kind, handle);
}

int mpi_hints_find(struct mpi_rank *self, MPI_Info handle, const struct mpi_info **hints)
{
    USE_COMMONS(self);
    static const struct mpi_info none;
    struct mpi_info *info = NULL;
    if (handle != MPI_INFO_NULL)
        TRY(find(self, handle, &info));
    *hints = info ? info : &none;
    return MPI_SUCCESS;
}

static int find_with_key(struct mpi_rank *self, MPI_Info handle, const char *key,
                         struct mpi_info **info)
{
    TRY(find(self, handle, info));
    if (!key || !*key)
        return fail(MPI_ERR_INFO_KEY, "the key is %s", key ? "empty" : "NULL");
    if (strlen(key) >= MPI_MAX_INFO_KEY)
        return fail(MPI_ERR_INFO_KEY, "the key has %zu characters, but may have only %d",
                    strlen(key), MPI_MAX_INFO_KEY - 1);
    return MPI_SUCCESS;
}

/* Sets `*answer`, and `*value` to NULL if the key is not set. */
static int look_up(struct mpi_rank *self, MPI_Info handle, const char *key, int *answer,
                   const char **value)
{
    struct mpi_info *info;
    TRY(find_with_key(self, handle, key, &info));
    TRY(need(answer));
    *value = mpi_info_value(info, key);
    *answer = *value != NULL;
    return MPI_SUCCESS;
}

MPI_ANYTIME_FUNCTION(Info_create, (MPI_Info *, info))
{
    return publish(self, &(struct mpi_info){0}, info);
}

MPI_ANYTIME_FUNCTION(Info_create_env, (int, argc), (char **, argv), (MPI_Info *, info))
{
    struct mpi_info *environment;
    TRY(find_environment(self, &environment));
    return publish(self, environment, info);
}

MPI_ANYTIME_FUNCTION(Abi_get_info, (MPI_Info *, info))
{
    char aint_size[] = {'0' + sizeof(MPI_Aint), '\0'};
    struct info_entry sizes[] = {
        {"mpi_aint_size", aint_size}, {"mpi_count_size", "8"}, {"mpi_offset_size", "8"}};
    return publish(self, &(struct mpi_info){sizes, array_length(sizes)}, info);
}

MPI_ANYTIME_FUNCTION(Info_dup, (MPI_Info, info), (MPI_Info *, copy))
{
    struct mpi_info *found;
    TRY(find(self, info, &found));
    return publish(self, found, copy);
}

MPI_ANYTIME_FUNCTION(Info_free, (MPI_Info *, info))
{
    struct mpi_info *found;
    TRY(need(info));
    TRY(find(self, *info, &found));
    if (*info == MPI_INFO_ENV)
        return fail(MPI_ERR_INFO, "MPI_INFO_ENV cannot be freed");
    handle_destroy(&self->commons.handles, *info);
    discard(self, found);
    *info = MPI_INFO_NULL;
    return MPI_SUCCESS;
}

MPI_ANYTIME_FUNCTION(Info_set, (MPI_Info, info), (const char *, key), (const char *, value))
{
    struct mpi_info *found;
    TRY(find_with_key(self, info, key, &found));
    if (!value)
        return fail(MPI_ERR_INFO_VALUE, "the value is NULL");
    if (strlen(value) > MPI_MAX_INFO_VAL)
        return fail(MPI_ERR_INFO_VALUE, "the value has %zu characters, but may have only %d",
                    strlen(value), MPI_MAX_INFO_VAL);
    return mpi_info_set(found, key, value);
}

MPI_ANYTIME_FUNCTION(Info_delete, (MPI_Info, info), (const char *, key))
{
    struct mpi_info *found;
    TRY(find_with_key(self, info, key, &found));
    struct info_entry *entry = entry_of(found, key);
    if (!entry)
        return fail(MPI_ERR_INFO_NOKEY, "the key \"%s\" is not set", key);
    free(entry->key);
    free(entry->value);
    found->count--;
    memmove(entry, entry + 1, (size_t)(found->entries + found->count - entry) * sizeof *entry);
    return MPI_SUCCESS;
}

MPI_ANYTIME_FUNCTION(Info_get, (MPI_Info, info), (const char *, key), (int, length),
                     (char *, value), (int *, answer))
{
    const char *text;
    TRY(not_negative(MPI_ERR_ARG, length));
    TRY(look_up(self, info, key, answer, &text));
    return text ? mpi_give_string(text, (size_t)length + 1, value, &length) : MPI_SUCCESS;
}

MPI_ANYTIME_FUNCTION(Info_get_string, (MPI_Info, info), (const char *, key), (int *, size),
                     (char *, value), (int *, answer))
{
    const char *text;
    TRY(need(size));
    TRY(not_negative(MPI_ERR_ARG, *size));
    TRY(look_up(self, info, key, answer, &text));
    if (text && *size > 0)
        TRY(mpi_give_string(text, (size_t)*size, value, size));
    if (text)
        *size = (int)strlen(text) + 1;
    return MPI_SUCCESS;
}

MPI_ANYTIME_FUNCTION(Info_get_valuelen, (MPI_Info, info), (const char *, key), (int *, length),
                     (int *, answer))
{
    const char *text;
    TRY(need(length));
    TRY(look_up(self, info, key, answer, &text));
    if (text)
        *length = (int)strlen(text);
    return MPI_SUCCESS;
}

MPI_ANYTIME_FUNCTION(Info_get_nkeys, (MPI_Info, info), (int *, count))
{
    struct mpi_info *found;
    TRY(find(self, info, &found));
    TRY(need(count));
    *count = found->count;
    return MPI_SUCCESS;
}

MPI_ANYTIME_FUNCTION(Info_get_nthkey, (MPI_Info, info), (int, n), (char *, key))
{
    struct mpi_info *found;
    TRY(find(self, info, &found));
    TRY(below(MPI_ERR_ARG, n, found->count));
    return mpi_give_string(found->entries[n].key, MPI_MAX_INFO_KEY, key, &(int){0});
}

MPI_COMMON_CONVERSIONS(Info, MPI_Info);
