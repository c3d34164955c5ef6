// The ranks of a job, its runs, or the parts of --per. A member is a position in the columns of Ranks.
/** @import { Ranks, Series } from "./data" */
import { naturalOrder, statusAt, statusRemark } from "./format.js";
import { quantityText } from "./readings.js";

const noHost = "(missing)";

export class Members {
  /** @param {Ranks} ranks */
  constructor(ranks) {
    this.ranks = ranks;
    /** @type {Map<Series, Float32Array>} */
    this.unpacked = new Map();
    this.faults = new Map(ranks.faultOf.map(([member, fault]) => [member, ranks.faults[fault]]));
    this.hosts = ranks.hosts.map((name) => ({ name, members: /** @type {number[]} */ ([]) }));
    for (const [member, host] of ranks.hostOf.entries()) this.hosts[host].members.push(member);
    this.hosts.sort(
      (one, other) => Number(one.name === noHost) - Number(other.name === noHost) || naturalOrder(one.name, other.name),
    );
    this.byHost = this.hosts.flatMap((host) => host.members);
  }

  /** @param {number} member */
  hostOf(member) {
    return this.ranks.hosts[this.ranks.hostOf[member]];
  }

  /** @param {number} member */
  placeOf(member) {
    return this.ranks.places[this.ranks.placeOf[member]];
  }

  /** "rank 3", or "cpu 2". @param {number} member */
  nameOf(member) {
    return this.ranks.noun === "part" ? this.placeOf(member) : `${this.ranks.noun} ${this.ranks.numbers[member]}`;
  }

  /** @param {string | null} number */
  numbered(number) {
    const member = /^\d+$/.test(number ?? "") ? this.ranks.numbers.indexOf(Number(number)) : -1;
    return member < 0 ? null : member;
  }

  /** @param {Series} series */
  numbersOf(series) {
    let numbers = this.unpacked.get(series);
    if (numbers) return numbers;
    const text = atob(series.numbers);
    const bytes = new DataView(new ArrayBuffer(text.length));
    for (let at = 0; at < text.length; at++) bytes.setUint8(at, text.charCodeAt(at));
    numbers = new Float32Array(text.length / 4).map((_, member) => bytes.getFloat32(4 * member, true));
    this.unpacked.set(series, numbers);
    return numbers;
  }

  /** @param {Series} series @param {number} member */
  valueText(series, member) {
    const number = this.numbersOf(series)[member];
    if (Number.isNaN(number)) return "not measured";
    return quantityText(series, number) + statusRemark(statusAt(series.statuses, member));
  }
}

/** @param {Series} series */
export const seriesTitle = ({ name, region }) => (region === null ? name : `${name} in ${region}`);
