/* Makes each preset one native event of countwise's, which then sees the operands that belong together. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "adapter.h"

/* From 7.2, any component may have presets, and PAPI frees the names of their operands with free(). */
#define HAS_COMPONENT_PRESETS (PAPI_VERSION >= PAPI_VERSION_NUMBER(7, 2, 0, 0))

extern hwi_presets_t user_defined_events[];
extern int user_defined_events_count;

/* The position of the one whose name is the first `length` letters, or -1. */
static int position_in(const hwi_presets_t* presets, int count, const char* name, size_t length) {
  for (int position = 0; presets != NULL && position < count; ++position) {
    const char* const symbol = presets[position].symbol;
    if (symbol != NULL && strncasecmp(symbol, name, length) == 0 && symbol[length] == '\0') return position;
  }
  return -1;
}

int adapter_preset_code(const char* name, int* code) {
  const int standard = position_in(_papi_hwi_presets, PAPI_MAX_PRESET_EVENTS, name, strlen(name));
  const int users = position_in(user_defined_events, user_defined_events_count, name, strlen(name));
  if (standard < 0 && users < 0) return 0;
  *code = standard >= 0 ? (int)((unsigned int)standard | PAPI_PRESET_MASK)
                        : (int)((unsigned int)users | PAPI_UE_MASK);
  return 1;
}

int adapter_is_others_preset(const char* name) {
#if HAS_COMPONENT_PRESETS
  for (int index = 1; index < papi_num_components; ++index) {
    if (position_in(_papi_hwi_comp_presets[index], _papi_hwi_max_presets[index], name, strcspn(name, ":")) >=
        0)
      return 1;
  }
#endif
  (void)name;
  return 0;
}

static char* copy_unless_empty(const char* text) {
  return *text == '\0' ? NULL : papi_strdup(text);
}

static void install(hwi_presets_t* preset, const countwise_preset_info* info) {
  preset->count = 1;
  preset->code[0] = (unsigned int)adapter_papi_code(info->event);
  preset->code[1] = (unsigned int)PAPI_NULL;
  /* So PAPI leaves both its value and overflow on it to the component. */
  preset->derived_int = NOT_DERIVED;
  preset->note = copy_unless_empty(info->note);
}

static void install_standard(hwi_presets_t* preset, const countwise_preset_info* info) {
  install(preset, info);
#if HAS_COMPONENT_PRESETS
  preset->name[0] = strdup(info->name);
#else
  preset->name[0] = papi_strdup(info->name);
#endif
  ++_countwise_vector.cmp_info.num_preset_events;
}

static void install_user_defined(hwi_presets_t* preset, const countwise_preset_info* info, int position) {
  install(preset, info);
  preset->symbol = papi_strdup(info->name);
  preset->name[0] = papi_strdup(info->name);
  preset->short_descr = copy_unless_empty(countwise_preset_description(position, 0));
  preset->long_descr = copy_unless_empty(countwise_preset_description(position, 1));
}

void adapter_install_presets(int count) {
  adapter_forget_presets();
  for (int position = 0, standard = -1; position < count; ++position) {
    countwise_preset_info info;
    countwise_preset(position, &info);
    /* They come in PAPI's order, so the search goes on from the last. */
    const int next = standard + 1;
    const int ahead =
        position_in(_papi_hwi_presets + next, PAPI_MAX_PRESET_EVENTS - next, info.name, strlen(info.name));
    if (ahead >= 0) {
      standard = next + ahead;
      install_standard(&_papi_hwi_presets[standard], &info);
    } else if (user_defined_events_count < PAPI_MAX_USER_EVENTS) {
      /* Any more are still found by name, as native events. */
      install_user_defined(&user_defined_events[user_defined_events_count++], &info, position);
    }
  }
}

/* PAPI frees the names at shutdown but keeps the counts, and would free them again at the next. */
void adapter_forget_presets(void) {
  for (int index = 0; index < PAPI_MAX_PRESET_EVENTS; ++index) _papi_hwi_presets[index].count = 0;
  _countwise_vector.cmp_info.num_preset_events = 0;
  user_defined_events_count = 0;
#if PAPI_VERSION == PAPI_VERSION_NUMBER(7, 2, 0, 0)
  /* This release adds to it at each initialisation, and so gives presets wrong codes from the second on. */
  extern int num_all_presets;
  num_all_presets = 0;
#endif
}
