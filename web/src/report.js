// The page of a run or a job.
/** @import { Facts, Finding, JobTime, Region, Report } from "./data" */
/** @import { Section } from "./parts.js" */
import { capitalised, counted, duration, wholeText } from "./format.js";
import { h, useMemo } from "./libraries.js";
import { Members } from "./members.js";
import { objectsBody } from "./objects.js";
import { Command, Folded, findingList, Layout, notice, remark, terms } from "./parts.js";
import { chosenEvent, ownFunctionsBody, profileBody, sourceBody } from "./profile.js";
import { RanksBody } from "./ranks.js";
import { headlineCards, stackBody, valuesBody } from "./readings.js";
import { regionByThread, regionsBody } from "./regions.js";
import { rooflineBody } from "./roofline.js";
import { efficienciesBody, mpiBody, openmpBody, splitOverTime, timeBody, timeCards } from "./time.js";
import { timelineCharts } from "./timeline.js";
import { chosen, link } from "./view.js";

const mostSplitRanks = 16;

/** The sections that may hold a finding's evidence, by its code, the best first. @type {[RegExp, string[]][]} */
const evidenceSections = [
  [/^((rank|mpi)-imbalance|oversubscribed|starved|shared-core|slow-host)$/, ["ranks", "time"]],
  [/^(mpi-|small-messages)/, ["mpi", "efficiencies"]],
  [/^openmp-/, ["openmp", "efficiencies"]],
  [/^io$/, ["time"]],
  [/^(region-imbalance|hot-regions)$/, ["regions"]],
  [/^hot-(functions|spots)$/, ["profile"]],
  [/^(hot-data|data-from-memory|numa-first-touch|false-sharing)$/, ["objects"]],
  [/^roofline$/, ["roofline"]],
  [/^(memory-bound|bottleneck)$/, ["stack", "values"]],
  [/./, ["values", "stack", "profile"]],
];

/** @param {Facts} facts */
function whereText({ isMerged, members, missing, noun, hosts, host, rank }) {
  const place = hosts > 1 ? counted(hosts, "host") : host;
  if (!isMerged) return rank === null ? place : `rank ${rank} on ${place}`;
  return `${missing ? `${wholeText(members)} of ` : ""}${counted(members + missing, noun)} on ${place}`;
}

/** @param {Facts} facts */
function faultText({ isMerged, isWhole, missing, failed, cutOff, noun, exitStatus }) {
  /** @param {number} count @param {string} one @param {string} several */
  const some = (count, one, several) => count > 0 && `${counted(count, noun)} ${count === 1 ? one : several}.`;
  const faults = isMerged
    ? [
        some(missing, "is missing", "are missing"),
        some(failed, "failed", "failed"),
        some(cutOff, "was cut off", "were cut off"),
      ]
    : [failed > 0 && `The command failed with status ${exitStatus}.`, cutOff > 0 && "The run was cut off."];
  return faults.filter(Boolean).join(" ") || (isWhole ? "" : "This result is not whole.");
}

/** @param {Report} report */
function reportTop({ facts, notes }) {
  const { subject, command, started, userSeconds, systemSeconds, version } = facts;
  const fault = faultText(facts);
  const when =
    started > 0 && started < 1e11 && `${new Date(1000 * started).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  const isCommand = subject !== "" && subject === command;
  return [
    h("h1", null, (isCommand ? subject.match(/^('[^']*'|\S)+/)?.[0] : subject) || "Result"),
    command.includes(" ") && h(Command, { text: command }),
    terms(
      [
        ["Where", whereText(facts)],
        ["When", when],
        ["Took", duration(facts.seconds)],
        ["CPU time", userSeconds !== null && `${duration(userSeconds)} user, ${duration(systemSeconds)} system`],
        ["CPU", version && `${facts.cpu}, ${counted(facts.cores, "core")} in ${counted(facts.packages, "package")}`],
        ["System", version && `${facts.kernel}, countwise ${version}`],
      ],
      "facts",
    ),
    notice(fault, notes),
  ];
}

/** What the chosen rank, host and region leave of a report. @param {Report} report @param {Members | null} members */
function focusOf(report, members) {
  const member = members?.numbered(chosen("rank")) ?? null;
  const host = report.ranks?.hosts.find((name) => name === chosen("host")) ?? null;
  const slice =
    member !== null
      ? report.ranks?.slices.find(({ key }) => Number(key) === report.ranks?.numbers[member])
      : report.ranks?.hostSlices.find(({ key }) => key === host);
  const own = report.ranks?.own.find((each) =>
    member !== null ? each.member === report.ranks?.numbers[member] : each.host === host,
  );
  const name = members && member !== null ? members.nameOf(member) : host;
  const everyone = report.ranks?.noun === "part" ? "of the whole run" : `of all ${report.ranks?.noun}s`;
  /** @type {Region[]} */
  const regions = report.regions?.rows.map((row, position) => ({ ...row, ...slice?.regions?.[position] })) ?? [];
  const region = regions.find((row) => row.label === chosen("region"));
  return {
    member,
    host,
    slice,
    own,
    name,
    regions,
    region,
    /** Whose figures a section has, if it `isSliced`. @param {unknown} isSliced */
    whose: (isSliced) => (name === null ? "" : isSliced ? `of ${name}` : everyone),
  };
}

/** @typedef {ReturnType<typeof focusOf>} Focus */

/** @param {Report} report @param {Members | null} members @param {Focus} focus */
function filterBar({ ranks }, members, { member, host, region, slice, own, name }) {
  /** @param {string} text @param {import("./view.js").ViewChange} change */
  const chip = (text, change) =>
    link(change, `${text} ×`, { class: "chip", "aria-label": `${text}: remove this filter` });
  const chips = [
    host !== null && chip(`host ${host}`, { host: null, zoom: null }),
    members && member !== null && chip(`${members.nameOf(member)} on ${members.hostOf(member)}`, { rank: null }),
    region && chip(`region ${region.label}`, { region: null }),
  ].filter(Boolean);
  const fault = member !== null && members?.faults.get(member);
  const remedy =
    member !== null && ranks?.noun === "rank" ? ` Add --rank ${ranks.numbers[member]} to the report for them.` : "";
  const lacksSome = !own && (ranks?.own.length ?? 0) > 0;
  const lack = name !== null && (!slice || lacksSome) && (member !== null || (ranks?.hosts.length ?? 0) > 1);
  return (
    chips.length > 0 &&
    h(
      "div",
      { class: "filters controls" },
      "Showing",
      chips,
      fault && h("strong", null, `${capitalised(fault)}.`),
      lack &&
        fault !== "missing" &&
        h("small", null, `This page has ${slice ? "only some" : "no"} tables of its own for ${name}.${remedy}`),
    )
  );
}

/** The chosen region's values; or the whole run's, or else the hottest region's. @param {Report} report @param {Focus} focus */
function readingsInFocus(report, { slice, regions, region }) {
  const whole = slice?.readings ?? report.readings;
  const hottest = regions.find((row) => row.label === report.regions?.hottest);
  // Where stat left the counters to the regions, the whole run has none of their values.
  const inRegions = new Set(hottest?.readings?.map((reading) => reading.of));
  const shared = report.readings.filter((reading) => inRegions.has(reading.of));
  const lacksWhole = report.readings.length === 0 || (shared.length > 0 && shared.every(({ value }) => value === null));
  const shown = region ?? (lacksWhole ? hottest : undefined);
  return { whole, shown, readings: shown ? shown.readings : whole };
}

/** The whole, and what is chosen of it; or else its ranks, if they are few. @param {JobTime} time @param {Members | null} members @param {Focus} focus */
function splitRows(time, members, { slice, name, region, regions, host, member }) {
  /** @type {import("./time.js").SplitRow[]} */
  const rows = [{ name: "The whole job", split: time.split, isWhole: true }];
  const ofRegion = region && time.byRegion[regions.indexOf(region)];
  if (ofRegion) rows.push({ name: `Region ${region.label}${members ? ", in all ranks" : ""}`, split: ofRegion });
  if (slice?.split) rows.push({ name, split: slice.split, isWhole: true });
  const threads = member === null ? time.byThread : (slice?.byThread ?? []);
  if (threads.length > 1) rows.push(...threads.map((split, thread) => ({ name: `thread ${thread}`, split })));
  if (!members || member !== null) return rows;
  const own = members.hosts.find((each) => each.name === host)?.members ?? members.byHost;
  const computing = members.ranks.series.find((series) => series.kind === "computing");
  const numbers = computing && members.numbersOf(computing);
  /** @param {number} sign */
  const extreme = (sign) =>
    own.reduce((best, each) =>
      numbers && !(sign * numbers[best] >= sign * numbers[each]) && numbers[each] >= 0 ? each : best,
    );
  const isFew = own.length <= mostSplitRanks;
  for (const [place, each] of (isFew ? own : numbers ? [extreme(1), extreme(-1)] : []).entries()) {
    const number = members.ranks.numbers[each];
    const split = members.ranks.slices.find(({ key }) => Number(key) === number)?.split;
    const why = isFew ? "" : `, which computes ${place ? "least" : "most"}`;
    if (split)
      rows.push({
        name: [link({ rank: number }, members.nameOf(each)), h("small", null, ` on ${members.hostOf(each)}${why}`)],
        split,
      });
  }
  return rows;
}

/** @param {Report} report @param {Members | null} members @param {Focus} focus @returns {(Section | null)[]} */
function evidenceOf(report, members, focus) {
  const { time, regions, ranks } = report;
  const { own } = focus;
  const { time: ownTime, roofline, timeline, profile, objects } = own ?? report;
  const { whole, shown, readings } = readingsInFocus(report, focus);
  const stack = readings?.filter((reading) => reading.depth !== undefined) ?? [];
  const values = readings?.filter((reading) => reading.depth === undefined) ?? [];
  const valuesScope = [focus.whose(shown ? focus.slice?.regions : focus.slice), shown && `in ${shown.label}`]
    .filter(Boolean)
    .join(" ");
  const wholeScope = [focus.whose(false), focus.region && "in all regions"].filter(Boolean).join(" ");
  const ownScope = [focus.whose(own), focus.region && "in all regions"].filter(Boolean).join(" ");
  const isTopDown = stack.length > 0 && report.definitions[stack[0].of].unit === "%";
  const region = focus.region?.label ?? null;
  // A rank may lack some of the job's events, so only the name says which is shown.
  const eventName = profile && chosenEvent(profile).name;
  const ownFunctions =
    report.profile && focus.slice?.functions?.[report.profile.events.findIndex(({ name }) => name === eventName)];
  const overTime = ownTime && splitOverTime(ownTime, (own && focus.name) || "the whole job");
  const sliceWhole = `Shares are of the time that all threads of ${focus.name} spent in regions.`;
  return [
    time && {
      id: "time",
      title: "Where the time went",
      body: timeBody(report, time, splitRows(time, members, focus), overTime),
    },
    time?.efficiencies.length
      ? { id: "efficiencies", title: "Efficiencies", scope: wholeScope, body: efficienciesBody(report, time) }
      : null,
    members && {
      id: "ranks",
      title: { rank: "Ranks and hosts", run: "Runs", part: "Map" }[members.ranks.noun],
      body: h(RanksBody, { members, host: focus.host, member: focus.member, region }),
    },
    regions && {
      id: "regions",
      title: "Regions",
      scope: focus.whose(focus.slice?.regions),
      body: regionsBody(
        focus.regions,
        focus.region,
        [focus.slice?.regions ? sliceWhole : regions.whole, ...regions.notes].filter(Boolean),
      ),
    },
    ownTime?.mpiSites.length
      ? {
          id: "mpi",
          title: "MPI",
          scope: ownScope,
          body: mpiBody(ownTime, ranks?.noun === "rank" && own?.member === undefined),
        }
      : null,
    ownTime?.parallelRegions.length
      ? { id: "openmp", title: "OpenMP", scope: ownScope, body: openmpBody(ownTime) }
      : null,
    stack.length
      ? { id: "stack", title: isTopDown ? "Top-down" : "CPI stack", scope: valuesScope, body: stackBody(report, stack) }
      : null,
    values.length || shown
      ? {
          id: "values",
          title: "Values",
          scope: valuesScope,
          body: [
            readings
              ? valuesBody(report, values)
              : remark("Only the hottest regions have their values here. Add --region to the report for this one's."),
            shown && !ranks?.slices[0]?.regions && regionByThread(report, shown),
            shown &&
              whole.length > 0 &&
              h(Folded, { title: "The whole run's values", make: () => valuesBody(report, whole, "Whole run") }),
          ],
        }
      : null,
    roofline && { id: "roofline", title: "Roofline", scope: focus.whose(own), body: rooflineBody(roofline, region) },
    timeline.length ? { id: "timeline", title: "Timeline", scope: ownScope, body: timelineCharts(timeline) } : null,
    ownFunctions?.length
      ? {
          id: "own-functions",
          title: "Hottest functions",
          scope: focus.whose(true),
          body: ownFunctionsBody(ownFunctions, focus.name ?? ""),
        }
      : null,
    objects && { id: "objects", title: "Data", scope: ownScope, body: objectsBody(objects) },
    profile && { id: "profile", title: "Functions", scope: ownScope, body: profileBody(profile, report.facts.noun) },
    profile && chosenEvent(profile).functions.length > 0
      ? { id: "source", title: "Lines and callers", scope: ownScope, body: sourceBody(chosenEvent(profile)) }
      : null,
  ];
}

/** @param {{ report: Report }} props */
export function ReportPage({ report }) {
  const members = useMemo(() => report.ranks && new Members(report.ranks), [report]);
  const focus = focusOf(report, members);
  const evidence = evidenceOf(report, members, focus);
  /** @param {Finding} finding */
  const evidenceFor = ({ code }) => {
    const ids = evidenceSections.flatMap(([pattern, some]) => (pattern.test(code) ? some : []));
    const section = ids.map((id) => evidence.find((each) => each?.id === id)).find(Boolean);
    return (
      section &&
      link({ at: section.id, rank: null, host: null, region: null }, `See ${section.title}`, { class: "evidence" })
    );
  };
  const findings = report.findings.length
    ? { id: "findings", title: "Findings", scope: focus.whose(false), body: findingList(report.findings, evidenceFor) }
    : null;
  return h(Layout, {
    title: report.facts.subject || "result",
    top: [reportTop(report), headlineCards(report, report.time ? timeCards(report.time) : [])],
    filters: filterBar(report, members, focus),
    sections: [findings, ...evidence],
  });
}
