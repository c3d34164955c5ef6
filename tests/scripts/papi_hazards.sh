#!/bin/sh
# targets: native power10 arm64
# PAPI's calls with threads, signals, jumps, forks and short runs. The cases are in tests/clients/hazards.
# shellcheck source=tests/scripts/lib.sh
. "$TEST_SOURCE/scripts/lib.sh"

# holds CASE [VARIANT]
holds() { check "$(echo "$1" | tr _ ' ')${2:+ ($2)}" papi_hazards "$@"; }

# The stock component shows that these ask for nothing but what PAPI gives.
as_in_stock() {
  holds "$@"
  check "and with the stock component" env COUNTWISE_DEFAULT=0 papi_hazards "$@"
}

if [ "$TEST_TARGET" != native ]; then
  for variant in PAPI_TOT_INS 'multiplex PAPI_TOT_INS'; do
    for case in reset_beside_readers counts_after_jumps calls_neither_allocate_nor_open; do holds $case "$variant"; done
  done
  for case in set_counts_the_thread_that_added heirs_outlast_options later_event_is_sampled_throughout \
    others_count_after_a_jump; do
    holds $case PAPI_TOT_INS
  done
  rivals='r10002 r100fe r100f0'
  [ "$TEST_TARGET" = power10 ] || rivals='r8:u:k r40 r41 r42 r43 r44 r45 r46 r47 r48 r49 r4a'
  holds regions_in_step_with_the_round_add_up "$rivals"
  full='r10002 r20002 r30002 r40002 PAPI_TOT_INS PAPI_TOT_CYC'
  [ "$TEST_TARGET" = power10 ] || full=$rivals
  holds late_monitor_causes_no_allocation "$full"
  as_in_stock adds_do_not_sleep "$rivals"
  as_in_stock worker_takes_over_a_set_that_has_heirs
  [ "$TEST_TARGET" = power10 ] || finish
  holds adds_while_own_set_runs PM_1FLOP_CMPL
  holds calls_neither_allocate_nor_open 'multiplex r100fe r10002 r100f0'
  finish
fi

# A plain read, and the general one.
for variant in '' multiplex countwise:::perf::PAGE-FAULTS:status; do
  for case in reset_beside_readers changes_beside_a_reader fork_beside_calls jumps_out_of_every_call counts_after_jumps \
    handler_never_sees_the_last_run calls_neither_allocate_nor_open many_changes_beside_a_stalled_reader; do
    holds $case "$variant"
  done
done
for case in worker_takes_the_main_threads_sets_in_turn switched_on_while_stopped overflows_carry_over_short_runs \
  forced_profile_keeps_its_threshold restarts_inside_malloc profile_of_data_is_refused \
  handler_ends_its_overflow_inside_malloc main_thread_takes_its_sets_back main_thread_takes_the_sets_of_one_that_has_ended; do
  as_in_stock $case
done
for case in set_counts_the_thread_that_added two_threads_accumulate handler_and_program_accumulate heirs_outlast_options \
  heirs_outlast_multiplexing_and_a_failed_add later_event_is_sampled_throughout others_count_after_a_jump \
  second_sampled_event_counts_after_a_jump signal_is_blocked_for_long signal_is_blocked_briefly \
  overflow_outlasts_a_profile profile_outlasts_an_overflow timer_and_profile_share_a_set \
  worker_samples_a_set_that_main_created attached_process_gets_no_signal \
  inherited_set_samples_its_own_thread set_takes_the_last_descriptors threads_fill_the_limit \
  signal_is_blocked_over_many_runs blocked_overflows_wait_and_drained_ones_are_gone others_count_after_time_outs \
  switched_off_while_sampled overflow_after_the_signal_was_ignored orphaned_heir_outlasts_a_new_domain \
  worker_takes_sets_over_without_allocating handler_changes_its_threshold short_sampled_runs_stay_exact \
  main_starts_a_workers_sampled_set event_counts_on_while_few_signals_may_wait handler_starts_during_an_accum \
  file_in_place_of_a_counter_gives_no_count worker_takes_over_a_set_that_has_heirs; do
  holds $case
done
for case in reset_beside_readers counts_after_jumps calls_neither_allocate_nor_open; do
  check "$case, staying armed" env COUNTWISE_KEEP_ARMED=1 papi_hazards $case
done
for case in signal_is_blocked_briefly heirs_outlast_options; do
  check_unprivileged "$case, as an ordinary user" as_ordinary_user papi_hazards $case
done
check "a domain that has to wait says so" contains "$(papi_hazards heirs_outlast_options 2>&1)" "keeps its earlier domain"
check "so does a sampled event that stood still" contains "$(papi_hazards second_sampled_event_counts_after_a_jump 2>&1)" "stood still"
finish
