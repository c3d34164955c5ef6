// What the scripts in vendor/ define.
declare const preact: typeof import("preact");
declare const preactHooks: typeof import("preact/hooks");
declare const uPlot: typeof import("uplot");

type Children = import("preact").ComponentChildren;
type Plotted = import("uplot");
type PlotOptions = import("uplot").Options;
