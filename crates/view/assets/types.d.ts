// The data inside a page, as the Rust modules of the same crate write it.

/** Ten-thousandths of the region's width and height, from its lower left corner. */
type Spot = [number, number];
type Span = [number, number];
type Facts = [string, string][];
type Pen = CanvasRenderingContext2D;

/** A value at fractions of the region's width and height, or NaN. */
type Surface = (u: number, v: number) => number;

/** Values are spaced as asinh((value − centre) / width). */
interface Bend {
  centre: number;
  width: number;
}

interface StoredImage {
  counts: [number, number];
  low: number;
  high: number;
  bend?: Bend;
  bytes: string;
}

interface Setting {
  quantity: string;
  /** Absent from format 1, whose goal is the peak. */
  goal?: { kind: "peak" | "minimum" | "hot-spots" | "threshold" | "map"; threshold: number | null };
  bounds: [number, number, number, number];
  geographic: boolean;
  /** In one unit of x and y, if they are lengths of a known unit. */
  metres?: number | null;
  /** In one tick, if that is known. */
  seconds?: number | null;
  lattice: [number, number][];
  fence: Spot[][][];
  obstacles: Spot[][][];
  gaps: StoredImage | null;
}

type Marker = [id: number, position: Spot, mind: [target: Spot, estimate: Spot, mode: string] | null];

type Source = [position: Spot, value: number, probability: number];

interface Frame {
  is: "frame";
  tick: number;
  agents: Marker[];
  truth: Spot;
  estimate: Spot | null;
  regret: number | null;
  variance: number | null;
  packets: [offered: number, lost: number];
}

interface Truth {
  is: "truth";
  tick: number;
  field: StoredImage;
}

interface Belief {
  is: "belief";
  tick: number;
  agent: number;
  mean: StoredImage;
  deviation: StoredImage;
  sources?: Source[];
}

type Entry = Frame | Truth | Belief;

interface Recording {
  kind: "run";
  setting: Setting;
  ticks: number;
  range: number;
  live: boolean;
  entries: Entry[];
  answer?: Figure[];
}

interface News {
  kept: Entry[];
  passing: Entry[];
  outcome: Facts | null;
  answer: Figure[];
}

interface Curve {
  name?: string;
  points: (number | null)[][];
  band?: (number | null)[][];
  dots?: boolean;
}

interface MapFigure {
  is: "map";
  title: string;
  setting: Setting;
  labels: [string, string] | null;
  palette: "value" | "doubt" | "chance";
  image: StoredImage;
  samples: [Spot, number | null][];
  peak: Spot | null;
  caption?: string | null;
}

interface SourcesFigure {
  is: "sources";
  sources: Source[];
  count: number;
}

type ChartFigure =
  | { is: "lines"; title: string; labels: [string, string]; curves: Curve[] }
  | { is: "strips"; title: string; rows: [string, (number | null)[]][] }
  | { is: "bars"; title: string; rows: [string, number][] };

type Figure = MapFigure | SourcesFigure | ChartFigure | { is: "table"; header: string[]; rows: string[][] };

interface FleetData {
  kind: "fleet";
  live: boolean;
  vehicles: { header: string[]; rows: string[][] };
  markers: [id: number, position: Spot, heard: boolean][];
  figures: Figure[];
}

type PageData =
  & { title: string; facts: Facts }
  & (Recording | FleetData | { kind: "figures"; figures: Figure[] });

// What the scripts pass among themselves.

interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** A label, at a fraction of an axis's length. */
type Tick = [number, string];

type LegendItem = [name: string, mark: (pen: Pen, at: number[]) => void];

/** Which values a colour bar covers, and how they are spaced along it. */
interface Scale {
  span: Span;
  bend?: Bend;
}

/** A surface and how to colour it. Equal keys mean equal pictures. */
interface Layer extends Scale {
  key: string;
  surface: Surface;
  palette: "value" | "doubt" | "chance" | "error";
  outline?: { surface: Surface; level: number };
  label: string;
}

/** Turns a stored position into pixels. */
type Projection = (spot: Spot) => [number, number];
