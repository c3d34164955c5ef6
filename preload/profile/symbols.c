/* Finding the functions that this library stands in front of, and the files that addresses are in. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "profile.h"

struct object_search {
  uintptr_t address; /* or 0, to take the one after `skipped` others */
  size_t skipped, visited;
  struct loaded_object* object;
};

static int visit_object(struct dl_phdr_info* loaded, size_t size, void* state) {
  (void)size;
  struct object_search* const search = state;
  const size_t position = search->visited++;
  if (position < search->skipped) return 0;
  for (int index = 0; index < loaded->dlpi_phnum; ++index) {
    const ElfW(Phdr)* const segment = &loaded->dlpi_phdr[index];
    const uintptr_t start = loaded->dlpi_addr + segment->p_vaddr;
    if (search->address != 0 && (segment->p_type != PT_LOAD || search->address - start >= segment->p_memsz))
      continue;
    *search->object = (struct loaded_object){start, start + segment->p_memsz, segment->p_offset,
                                             loaded->dlpi_name, position};
    return 1;
  }
  return 0;
}

bool find_object(uintptr_t address, struct loaded_object* object) {
  return address != 0 && dl_iterate_phdr(visit_object, &(struct object_search){address, 0, 0, object});
}

/* One at a time, since the loader may not be called while it lists them. */
static bool nth_object(size_t position, struct loaded_object* object) {
  return dl_iterate_phdr(visit_object, &(struct object_search){0, position, 0, object});
}

/* A failure must not show in the program's own errno or dlerror(). */
static void* quietly(void* result, int error) {
  if (!result) dlerror();
  errno = error;
  return result;
}

bool is_own(uintptr_t address) {
  struct loaded_object own;
  return find_object((uintptr_t)visit_object, &own) && address - own.start < own.end - own.start;
}

void* handle_of(const struct loaded_object* object) {
  const int error = errno;
  if (!object->name[0] || is_own(object->start)) return NULL;
  return quietly(dlopen(object->name, RTLD_LAZY | RTLD_NOLOAD), error);
}

void* definition_in(void* handle, const char* name) {
  const int error = errno;
  void* const found = quietly(dlsym(handle, name), error);
  return found && handle != RTLD_NEXT && is_own((uintptr_t)found) ? NULL : found;
}

void* next_definition(const char* name) {
  return definition_in(RTLD_NEXT, name);
}

/* A library that has the definition stays open, since its address is kept. */
static void* definition_through(const struct loaded_object* object, const char* name) {
  void* const handle = handle_of(object);
  void* const found = handle ? definition_in(handle, name) : NULL;
  if (handle && !found) dlclose(handle);
  return found;
}

static size_t first_objects;

void count_first_objects(void) {
  struct loaded_object object;
  while (nth_object(first_objects, &object)) ++first_objects;
}

bool is_defined_for_all(const char* name) {
  struct loaded_object object;
  return find_object((uintptr_t)next_definition(name), &object) && object.position < first_objects;
}

/* A library that is loaded later takes a public definition that is there by then, or else its own. */
void* scope_of(const char* name, uintptr_t caller) {
  struct loaded_object public, own;
  const bool is_public = find_object((uintptr_t)next_definition(name), &public);
  const bool has_object = find_object(caller, &own);
  if (is_public && (public.position < first_objects || !has_object || public.position < own.position))
    return RTLD_NEXT;
  void* const handle = has_object ? handle_of(&own) : NULL;
  if (handle && definition_in(handle, name)) return handle;
  if (handle) dlclose(handle);
  return is_public ? RTLD_NEXT : NULL;
}

void* any_definition(const char* name, uintptr_t caller) {
  struct loaded_object object;
  void* const scope = scope_of(name, caller);
  void* found = scope ? definition_in(scope, name) : NULL;
  for (size_t position = 0; !found && nth_object(position, &object); ++position)
    found = definition_through(&object, name);
  return found;
}

bool is_loaded(const char* part_of_name) {
  struct loaded_object object;
  for (size_t position = 0; nth_object(position, &object); ++position) {
    if (strstr(object.name, part_of_name)) return true;
  }
  return false;
}

struct ledger_code code_at(uintptr_t address) {
  struct loaded_object object;
  if (!find_object(address, &object)) return (struct ledger_code){0, 0};
  const int error = errno;
  const char* path = object.name[0] ? object.name : program->executable;
  char* const absolute = path[0] == '/' ? NULL : realpath(path, NULL);
  if (absolute) path = absolute;
  const uint32_t module = offset_of(name_entry(kind_module, 0, path, strlen(path)));
  free(absolute);
  errno = error;
  return (struct ledger_code){module, address - object.start + object.file_offset};
}
