// What src/render/page_*.cpp put into a page. Amounts are in their unit, times in seconds, and shares from 0 to 1.

export type Status = "exact" | "estimated" | "suspect" | "not-measured";

export interface Quantity {
  name: string;
  unit: string;
  isWhole: boolean;
}

export interface Amount {
  value: number | null;
  status: Status;
  /** Half the width of the 95% interval. */
  error?: number;
  /** A position in Report.reasons. */
  reason?: number;
  coverage?: number;
}

export interface Reading extends Amount {
  /** A position in Report.definitions. */
  of: number;
  /** Only in a CPI stack or a top-down tree. */
  depth?: number;
  share?: number;
  path?: "costly" | "bottleneck";
  own?: Amount;
  range?: { lowest: number; mean: number; highest: number; outliers: number[]; outlierCount: number };
}

export interface RegionFigures {
  threads: number;
  calls: number;
  share: number | null;
  inclusive: number;
  exclusive: number;
  shortest: number;
  mean: number;
  longest: number;
  readings: Reading[] | null;
}

export interface Region extends RegionFigures {
  name: string;
  label: string;
  depth: number;
  isCostly: boolean;
  byThread: { name: string; seconds: number; readings: Reading[] }[];
}

/** One value of every rank. */
export interface Series extends Quantity {
  kind: "elapsed" | "computing" | "waiting" | "io" | "cpu" | "region" | "value";
  region: string | null;
  differs: boolean;
  lowest: number;
  mean: number;
  highest: number;
  outliers: number[];
  /** A digit for each rank, or one for all. */
  statuses: string;
  /** Base64 of a little-endian float for each rank, which is NaN if it was not measured. */
  numbers: string;
}

/** The figures of one rank or host. */
export interface Slice {
  key: string;
  readings: Reading[];
  regions: RegionFigures[] | null;
  /** For each sampled event. */
  functions?: { name: string; share: number; overall: number }[][];
  split?: Split;
  byThread?: Split[];
}

/** Ranks, runs, or the parts of --per. Each list whose name ends in Of refers to another by position. */
export interface Ranks {
  noun: "rank" | "run" | "part";
  numbers: number[];
  hosts: string[];
  hostOf: number[];
  places: string[];
  placeOf: number[];
  faults: string[];
  faultOf: [number, number][];
  series: Series[];
  seriesLeftOut: number;
  slices: Slice[];
  hostSlices: Slice[];
  /** Of the members and hosts that there was room for. */
  own: (Sections & { member?: number; host?: string })[];
}

export interface Facts {
  subject: string;
  command: string;
  host: string;
  hosts: number;
  noun: string;
  rank: number | null;
  isMerged: boolean;
  members: number;
  missing: number;
  failed: number;
  cutOff: number;
  exitStatus: number | null;
  isWhole: boolean;
  started: number;
  seconds: number;
  userSeconds: number | null;
  systemSeconds: number | null;
  cpu: string;
  cores: number;
  packages: number;
  kernel: string;
  version: string;
}

export interface Finding {
  code: string;
  text: string;
  seconds: number | null;
  next: string | null;
}

export interface RooflinePoint {
  name: string;
  region: string | null;
  gflops: number;
  /** Null where no byte was moved. */
  intensity: number | null;
  cores: number;
  attainable: number;
  share: number;
  roof: string;
  status: Status;
}

export interface Roofline {
  cores: number;
  roofs: { name: string; unit: string; rate: number }[];
  points: RooflinePoint[];
  notes: string[];
}

export interface Timeline {
  name: string;
  unit: string;
  isRate: boolean;
  ends: number[];
  means: (number | null)[];
  statuses: string;
}

export interface SampledFunction {
  name: string;
  module: string;
  share?: number;
  inclusive?: number;
  samples?: number;
  spread?: { fewest: number; mean: number; most: number; busiest: number };
  lines?: { place: string; share: number; samples: number; text: string }[];
  callers?: { of: number; share: number }[];
}

/** A tree as columns, with each frame before those below it. */
export interface Frames {
  depths: number[];
  functions: number[];
  shares: number[];
  isWhole: boolean;
}

export interface SampledEvent {
  name: string;
  heading: string;
  functions: SampledFunction[];
  functionsLeftOut: number;
  frames: Frames;
  callerFrames: Frames;
  threads: {
    name: string;
    share: number;
    samples: number;
    functions: { of: number; share: number; samples: number }[];
  }[];
}

export interface Profile {
  events: SampledEvent[];
  leastShare: number;
  opensThreads: boolean;
  opensCallers: boolean;
}

/** Thread-seconds, in the order of JobTime.parts. */
export type Split = number[];

export interface MpiSite {
  function: string;
  site: string;
  calls: number;
  seconds: number;
  share: number;
  bytes: number | null;
  waiting: number;
  transfer: number;
  ranks: number;
  longestRank: number;
  longestSeconds: number;
}

export interface JobTime {
  seconds: number;
  threads: number;
  hasAllRanks: boolean;
  parts: (Amount & { title: string; meaning: string })[];
  split: Split;
  /** Only of a single process. */
  byThread: Split[];
  byRegion: (Split | null)[];
  efficiencies: (Amount & { title: string; meaning: string; depth: number })[];
  mpiFunctions: MpiSite[];
  mpiSites: MpiSite[];
  parallelRegions: {
    site: string;
    calls: number;
    elapsed: number;
    threads: number;
    busy: number;
    imbalance: number;
    scheduling: number;
    idleBefore: number;
  }[];
  timeline: { ends: number[]; splits: Split[] };
}

// Data objects are as in the document of --json.
export interface DataAccesses {
  samples: number;
  share: number;
  latency_share: number | null;
  mean_latency: number | null;
  levels: Record<string, number> | null;
}

export interface DataObject extends DataAccesses {
  name: string;
  variable: string | null;
  kind: string;
  line: number | null;
  bytes: number | null;
  of: string;
  status: Status;
  lines: (DataAccesses & { function: string; file: string | null; line: number | null })[];
}

export interface Sections {
  time: JobTime | null;
  roofline: Roofline | null;
  timeline: Timeline[];
  profile: Profile | null;
  objects: DataObject[] | null;
}

export interface Report extends Sections {
  kind: "report";
  facts: Facts;
  notes: string[];
  findings: Finding[];
  definitions: (Quantity & { description: string })[];
  reasons: string[];
  readings: Reading[];
  regions: { rows: Region[]; hottest: string | null; whole: string; notes: string[] } | null;
  ranks: Ranks | null;
}

// The pages of a comparison and of scaling have the documents of --json.

export interface Breakdown<Key extends string> {
  by: string;
  parts: ({ name: string; error: number | null; rank: number | null; rest: boolean } & Record<Key, number>)[];
}

export interface Change {
  scope: string;
  name: string;
  before: number | null;
  after: number | null;
  difference: number | null;
  error: number | null;
  percent: number | null;
  percent_error: number | null;
  verdict: string;
  status?: Status;
  reason?: string;
  note?: string;
  before_runs?: number[];
  after_runs?: number[];
  unit?: string;
  scale?: number;
  description?: string;
}

export interface Side {
  path: string;
  subject: string;
  host: string;
  runs: number;
  ranks: number;
  whole: boolean;
}

export interface Comparison {
  kind: "comparison";
  before: Side;
  after: Side;
  warnings: string[];
  findings: Finding[];
  breakdowns: Breakdown<"before" | "after" | "difference">[];
  fail_above?: { percent: number; outcome: string };
  changes: Change[];
}

export interface ScalingReading {
  name: string;
  title: string;
  value: number | null;
  status: Status;
  parent?: string;
  unit?: string;
  reason?: string;
}

export interface ScalingSize {
  ranks: number;
  threads: number;
  label: string;
  subject: string;
  runs: number;
  seconds: number;
  seconds_error: number | null;
  speedup: number;
  speedup_error: number | null;
  ideal_speedup: number;
  efficiency: number;
  readings: ScalingReading[];
}

export interface Scaling {
  kind: "scaling";
  scaling: "strong" | "weak";
  scaling_reason: string;
  sizes: ScalingSize[];
  findings: Finding[];
  losses: Breakdown<"ideal" | "measured" | "cost">[];
  extrapolation_text: string[];
  warnings: string[];
}

export type Page = Report | Comparison | Scaling;
