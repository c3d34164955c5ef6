// SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0
// Registers one family of shared PMUs with Linux's perf core, for a guest whose two NUMA nodes are its
// packages. The counts follow the clock, so the right answer is known.
#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#include "families.h"

enum { PACKAGES = 2, MOST_PMUS = 4, MOST_FILES = 10, CHIP_SHIFT = 16 };
#define CHIP_BITS (0xffffULL << CHIP_SHIFT)

static char* family = "icelake";
module_param(family, charp, 0);
static int counters;  // fewer than the family has. A larger group opens, and never runs
module_param(counters, int, 0644);
static int chips = 4;  // hv_24x7 says 4 however many there are
module_param(chips, int, 0644);
static bool permitted = true;  // the partition's setting
module_param(permitted, bool, 0644);
static int glitches;  // so many of hv_24x7's next reads fail, and give 0
module_param(glitches, int, 0644);

struct text_file {
  struct device_attribute attribute;
  char name[48];
  const char* text;
};

struct folder {
  struct attribute_group group;
  struct attribute* attributes[MOST_FILES];
  struct text_file files[MOST_FILES];
};

static struct posed_pmu {
  struct pmu pmu;
  const struct pose* pose;
  cpumask_t owners;
  int used[PACKAGES];
  struct folder formats, events, interface;
  const struct attribute_group* groups[5];
} pmus[MOST_PMUS];
static int pmu_count, hotplug_state;

static struct posed_pmu* posed(struct pmu* pmu) {
  return container_of(pmu, struct posed_pmu, pmu);
}

// hw.idx is the package, and hw.config the index in pose.events.
static u64 raw_count(struct perf_event* event) {
  const struct pose* pose = posed(event->pmu)->pose;
  const struct posed_event* known = &pose->events[event->hw.config];
  const u64 per_count = known->per_count * (pose->has_chips ? chips / PACKAGES : 1);
  return ktime_get_ns() / NSEC_PER_USEC * known->amount * (event->hw.idx + 1) / per_count;
}

static void read_event(struct perf_event* event) {
  u64 now = raw_count(event);
  if (posed(event->pmu)->pose->has_chips && glitches > 0) {
    --glitches;
    now = 0;
  }
  local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static void start_event(struct perf_event* event, int flags) {
  if (!posed(event->pmu)->pose->has_chips) local64_set(&event->hw.prev_count, raw_count(event));
}

static void stop_event(struct perf_event* event, int flags) {
  read_event(event);
}

static int add_event(struct perf_event* event, int flags) {
  struct posed_pmu* pmu = posed(event->pmu);
  const int limit = counters ?: pmu->pose->counters;
  if (limit > 0 && pmu->used[event->hw.idx] >= limit) return -EAGAIN;
  ++pmu->used[event->hw.idx];
  start_event(event, flags);
  return 0;
}

static void delete_event(struct perf_event* event, int flags) {
  read_event(event);
  --posed(event->pmu)->used[event->hw.idx];
}

static int choose_chip(struct perf_event* event) {
  const int chip = (event->attr.config & CHIP_BITS) >> CHIP_SHIFT;
  if (!permitted) return -EACCES;
  if (chip >= chips) return -EIO;
  event->hw.idx = chip * PACKAGES / chips;
  local64_set(&event->hw.prev_count, raw_count(event));
  return 0;
}

static int init_event(struct perf_event* event) {
  const struct posed_pmu* pmu = posed(event->pmu);
  const struct pose* pose = pmu->pose;
  const u64 config = event->attr.config & ~(pose->has_chips ? CHIP_BITS : 0);
  size_t index = 0;
  if (event->attr.type != event->pmu->type) return -ENOENT;
  if (event->cpu < 0 || (pose->refuses_groups && event->group_leader != event)) return -EINVAL;
  while (index < ARRAY_SIZE(pose->events) &&
         (pose->events[index].config != config || pose->events[index].config1 != event->attr.config1))
    ++index;
  if (index == ARRAY_SIZE(pose->events) || pose->events[index].amount == 0) return -EINVAL;
  event->hw.config = index;
  if (pose->has_chips) return choose_chip(event);
  event->hw.idx = pose->only_package ? pose->only_package - 1 : cpu_to_node(event->cpu);
  event->cpu = cpumask_first_and(&pmu->owners, cpumask_of_node(event->hw.idx));
  return event->cpu < nr_cpu_ids ? 0 : -ENODEV;
}

// The CPUs that share an instance with this one.
static const struct cpumask* neighbours(const struct pose* pose, unsigned cpu) {
  return pose->has_chips ? cpu_online_mask : cpumask_of_node(cpu_to_node(cpu));
}

static int cpu_arrives(unsigned cpu) {
  struct posed_pmu* pmu;
  for (pmu = pmus; pmu < pmus + pmu_count; ++pmu) {
    if (pmu->pose->only_package && pmu->pose->only_package - 1 != cpu_to_node(cpu)) continue;
    if (!cpumask_intersects(&pmu->owners, neighbours(pmu->pose, cpu))) cpumask_set_cpu(cpu, &pmu->owners);
  }
  return 0;
}

static int cpu_leaves(unsigned cpu) {
  struct posed_pmu* pmu;
  for (pmu = pmus; pmu < pmus + pmu_count; ++pmu) {
    const unsigned heir = cpumask_any_but(neighbours(pmu->pose, cpu), cpu);
    if (!cpumask_test_and_clear_cpu(cpu, &pmu->owners) || heir >= nr_cpu_ids) continue;
    cpumask_set_cpu(heir, &pmu->owners);
    perf_pmu_migrate_context(&pmu->pmu, cpu, heir);
  }
  return 0;
}

static ssize_t cpumask_show(struct device* device, struct device_attribute* attribute, char* text) {
  return cpumap_print_to_pagebuf(true, text, &posed(dev_get_drvdata(device))->owners);
}
static DEVICE_ATTR_RO(cpumask);
static struct attribute* top_files[] = {&dev_attr_cpumask.attr, NULL};
static const struct attribute_group top_folder = {.attrs = top_files};

static ssize_t show_text(struct device* device, struct device_attribute* attribute, char* text) {
  return sysfs_emit(text, "%s\n", container_of(attribute, struct text_file, attribute)->text);
}

// Each line is "FILE TEXT", and a null one ends them.
static const struct attribute_group* fill_folder(struct folder* folder, const char* name,
                                                 const char* const* lines) {
  int index;
  for (index = 0; lines[index]; ++index) {
    struct text_file* file = &folder->files[index];
    file->text = strchr(lines[index], ' ') + 1;
    strscpy(file->name, lines[index], file->text - lines[index]);
    file->attribute =
        (struct device_attribute){.attr = {.name = file->name, .mode = 0444}, .show = show_text};
    folder->attributes[index] = &file->attribute.attr;
  }
  folder->group = (struct attribute_group){.name = name, .attrs = folder->attributes};
  return &folder->group;
}

static int register_pose(struct posed_pmu* pmu, const struct pose* pose) {
  static const char* const interface[] = {"sockets 2", "chipspersocket 2", NULL};
  pmu->pose = pose;
  pmu->groups[0] = &top_folder;
  pmu->groups[1] = fill_folder(&pmu->formats, "format", pose->formats);
  if (pose->files[0]) pmu->groups[2] = fill_folder(&pmu->events, "events", pose->files);
  if (pose->has_chips) pmu->groups[3] = fill_folder(&pmu->interface, "interface", interface);
  pmu->pmu = (struct pmu){.module = THIS_MODULE,
                          .task_ctx_nr = perf_invalid_context,
                          .attr_groups = pmu->groups,
                          .capabilities = PERF_PMU_CAP_NO_EXCLUDE | PERF_PMU_CAP_NO_INTERRUPT,
                          .event_init = init_event,
                          .add = add_event,
                          .del = delete_event,
                          .start = start_event,
                          .stop = stop_event,
                          .read = read_event};
  return perf_pmu_register(&pmu->pmu, pose->name, -1);
}

static void unload(void) {
  if (hotplug_state > 0) cpuhp_remove_state_nocalls(hotplug_state);
  while (pmu_count > 0) perf_pmu_unregister(&pmus[--pmu_count].pmu);
}

static int __init load(void) {
  const struct pose* pose;
  int failure = 0;
  for (pose = poses; pose < poses + ARRAY_SIZE(poses) && !failure; ++pose) {
    if (strcmp(pose->family, family) != 0) continue;
    failure = register_pose(&pmus[pmu_count], pose);
    pmu_count += !failure;
  }
  if (pmu_count == 0) return failure ?: -EINVAL;
  hotplug_state =
      failure ?: cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "shared_pmus:online", cpu_arrives, cpu_leaves);
  if (hotplug_state < 0) unload();
  return min(hotplug_state, 0);
}

module_init(load);
module_exit(unload);
MODULE_DESCRIPTION("Shared PMUs that count at known rates");
MODULE_LICENSE("Dual BSD/GPL");
