// The section on ranks and hosts: what to colour by, the search, the map, and the tables.
/** @import { Series } from "./data" */
/** @import { Members } from "./members.js" */
import { capitalised, counted, wholeText } from "./format.js";
import { h, useMemo, useState } from "./libraries.js";
import { RankMap } from "./map.js";
import { seriesTitle } from "./members.js";
import { Folded, remark, tag } from "./parts.js";
import { quantityText } from "./readings.js";
import { numberColumn, table, wordColumn } from "./table.js";
import { choose, chosen, link } from "./view.js";

const mostQuickChoices = 5;
const fewestZoomedTiles = 16;

/** @param {Series} series */
const isTimeOfRun = ({ kind }) => kind !== "region" && kind !== "value";

/** A chosen region's values, or the whole run's and each region's time. @param {Series[]} all @param {string | null} region */
function seriesOffered(all, region) {
  const ofRegion = all.filter((series) => region !== null && series.region === region);
  if (ofRegion.length)
    return ofRegion.sort((one, other) => Number(other.kind === "region") - Number(one.kind === "region"));
  return all.filter((series) => series.region === null || series.kind === "region");
}

/** @param {Series[]} offered @param {Series} current */
function seriesChooser(offered, current) {
  /** @param {string} label @param {Series[]} some */
  const group = (label, some) =>
    some.length > 0 &&
    h(
      "optgroup",
      { label },
      some.map((series) => h("option", { value: seriesTitle(series) }, seriesTitle(series))),
    );
  /** @param {Event} event */
  const onChange = (event) => choose({ by: /** @type {HTMLSelectElement} */ (event.currentTarget).value });
  const differing = offered.filter((series) => series.differs);
  const quick = differing
    .slice(0, mostQuickChoices)
    .map((series) =>
      link({ by: seriesTitle(series) }, seriesTitle(series), { class: "chip", "aria-current": series === current }),
    );
  const menu = h(
    "select",
    { value: seriesTitle(current), onChange, autocomplete: "off" },
    group("These differ", differing),
    group(
      "These are alike",
      offered.filter((series) => !series.differs),
    ),
  );
  return h(
    "div",
    { class: "controls" },
    h("label", null, "Colour by ", menu),
    quick.length > 0 && "These differ:",
    quick,
  );
}

/** @param {Members} members @param {number[]} rows @param {Series} current @param {number | null} chosenMember */
function memberTable(members, rows, current, chosenMember) {
  const { noun, numbers, series: all } = members.ranks;
  /** @param {number} member */
  const name = (member) => [
    link({ rank: member === chosenMember ? null : numbers[member] }, members.nameOf(member)),
    members.faults.has(member) && tag(members.faults.get(member) ?? "", "bad"),
  ];
  /** @param {Series} series */
  const column = (series) => {
    const values = members.numbersOf(series);
    return numberColumn(
      capitalised(seriesTitle(series)),
      (/** @type {number} */ member) => values[member],
      (_, member) => members.valueText(series, member),
    );
  };
  return table({
    label: `${capitalised(noun)}s`,
    rows,
    pageSize: 8,
    sortedBy: capitalised(seriesTitle(current)),
    lookOf: (member) => (member === chosenMember ? "chosen" : ""),
    columns: [
      { title: capitalised(noun), key: (member) => numbers[member], cell: name, look: "words" },
      wordColumn(
        "Host",
        (member) => members.hostOf(member),
        (member) => link({ host: members.hostOf(member), rank: null, zoom: null }, members.hostOf(member)),
      ),
      noun === "rank" &&
        members.ranks.places.some(Boolean) &&
        wordColumn("Bound to", (member) => members.placeOf(member)),
      ...[...new Set([...all.filter(isTimeOfRun), current])].map(column),
    ],
  });
}

/** @param {Members} members @param {Series} series */
function hostTable(members, series) {
  const numbers = members.numbersOf(series);
  const rows = members.hosts.map(({ name, members: own }) => {
    const sorted = Float32Array.from(own, (member) => numbers[member])
      .filter((number) => !Number.isNaN(number))
      .sort();
    return { name, count: own.length, lowest: sorted.at(0), highest: sorted.at(-1) };
  });
  /** @param {number} number */
  const text = (number) => quantityText(series, number);
  return table({
    label: "Hosts",
    rows,
    pageSize: 8,
    sortedBy: "Highest",
    columns: [
      wordColumn(
        "Host",
        (row) => row.name,
        (row) => link({ host: row.name, rank: null, zoom: null }, row.name),
      ),
      numberColumn(`${capitalised(members.ranks.noun)}s`, (row) => row.count, wholeText),
      numberColumn("Lowest", (row) => row.lowest, text),
      numberColumn("Highest", (row) => row.highest, text),
    ],
  });
}

/** A number or a range is a rank, and anything else a part of a name. @param {Members} members @param {string} text */
function matcherFor(members, text) {
  const range = text.match(/^(?:rank |run )?(\d+)(?:-(\d+))?$/);
  const { numbers, noun } = members.ranks;
  /** @param {number} member */
  return (member) =>
    range && noun !== "part"
      ? numbers[member] >= Number(range[1]) && numbers[member] <= Number(range[2] ?? range[1])
      : `${members.hostOf(member)} ${noun === "part" ? members.nameOf(member) : ""}`.toLowerCase().includes(text);
}

/** @param {{ members: Members, host: string | null, member: number | null, region: string | null }} props */
export function RanksBody({ members, host, member, region }) {
  const { noun, numbers, series: all, seriesLeftOut } = members.ranks;
  const [search, setSearch] = useState("");
  const offered = seriesOffered(all, region);
  const current =
    offered.find((series) => seriesTitle(series) === chosen("by")) ??
    offered.find((series) => series.kind === "computing") ??
    offered.find((series) => series.differs) ??
    offered[0];
  const found = useMemo(() => {
    const ofHost = members.hosts.find((each) => each.name === host)?.members ?? members.byHost;
    return search.trim() ? ofHost.filter(matcherFor(members, search.trim().toLowerCase())) : ofHost;
  }, [host, search]);
  const [from, to] = (chosen("zoom") ?? "").split("-").map(Number);
  const isZoomed = Number.isInteger(from) && from >= 0 && from < to && from < found.length;
  const first = isZoomed ? from : 0;
  const tiles = useMemo(() => (isZoomed ? found.slice(from, to) : found), [found, chosen("zoom")]);
  if (!current) return remark(`No value was measured for any ${noun}.`);

  /** @param {number} middle @param {number} factor */
  const zoom = (middle, factor) => {
    const count = Math.max(Math.round(tiles.length / factor), fewestZoomedTiles);
    const start = Math.max(Math.min(first + middle - (count >> 1), found.length - count), 0);
    choose({ zoom: count >= found.length ? null : `${start}-${start + count}` });
  };
  /** @param {Event} event */
  const onInput = (event) => {
    setSearch(/** @type {HTMLInputElement} */ (event.currentTarget).value);
    choose({ zoom: null }, true);
  };
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    if (event.key !== "Enter" || !search || !found.length) return;
    if (found.length === 1) choose({ rank: numbers[found[0]] });
    else if (found.every((each) => members.hostOf(each) === members.hostOf(found[0])))
      choose({ host: members.hostOf(found[0]), rank: null });
    else return;
    setSearch("");
  };
  const finder = h(
    "div",
    { class: "controls" },
    h("label", null, `Find a ${noun} or host `, h("input", { type: "search", value: search, onInput, onKeyDown })),
    h("span", { role: "status" }, `${wholeText(tiles.length)} of ${counted(numbers.length, noun)}`),
    isZoomed && link({ zoom: null }, "Zoom out"),
  );
  return [
    seriesChooser(offered, current),
    finder,
    tiles.length > 0 && h(RankMap, { members, tiles, series: current, chosenMember: member, zoom }),
    tiles.length > 0 && memberTable(members, tiles, current, member),
    all.some((series) => series.kind === "waiting") &&
      remark(
        "Computing and waiting are means over a rank's threads, from MPI_Init to MPI_Finalize. Waiting is in MPI, in OpenMP or idle.",
      ),
    members.hosts.length > 1 &&
      h(Folded, { title: `Each host's ${seriesTitle(current)}`, make: () => hostTable(members, current) }),
    seriesLeftOut > 0 &&
      remark(
        `To keep the page small, it lacks each ${noun}'s figures for ${counted(seriesLeftOut, "value")}, which differ less. --csv has them.`,
      ),
  ];
}
