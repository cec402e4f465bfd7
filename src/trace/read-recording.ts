import { decodeText } from '../host/text-file.ts';
import { badInput, codeOf, messageOf, type TaskReplayError } from '../model/errors.ts';
import { plural } from '../model/wording.ts';
import type { FrameSnapshot } from './dom.ts';
import { fields, list, number, type Fields } from '../model/loose-json.ts';
import { boxOf, pointOf, sizeOf, textOf } from './fields.ts';
import { kept } from './kept.ts';
import type { Call, Moment, Phase, Recording } from './recording.ts';
import type { TraceFiles } from './trace-files.ts';

export const OLDEST_FORMAT = 6;
const NEWEST_FORMAT = 10;

export function unknownFormat(path: string, version: number): TaskReplayError {
  const fix = version > NEWEST_FORMAT ? 'Update Task Replay.' : 'Record it again with Playwright 1.40 or later.';
  const known = `Task Replay reads formats ${OLDEST_FORMAT} to ${NEWEST_FORMAT}`;
  return badInput('trace-format', `${path} is a Playwright trace of format ${version}, and ${known}. ${fix}`);
}

async function readEvents(files: TraceFiles, name: string, missing: string[]): Promise<Fields[]> {
  if (!files.has(name)) return [];
  const bytes = await files.read(name).catch((error: unknown) => {
    if (codeOf(error) !== 'zip-damaged') throw error;
    missing.push(messageOf(error));
    return new Uint8Array();
  });
  const events: Fields[] = [];
  const lines = decodeText(bytes)
    .trimEnd()
    .split(/[\r\n]+/);
  let [broken, lastBroken] = [0, false];
  for (const line of lines.filter((text) => text.trim() !== '')) {
    const event = parseEvent(line);
    if ((lastBroken = !event)) broken++;
    // A lost snapshot keeps its place, since later ones count back to earlier ones.
    events.push(
      event ?? { type: 'lost', frameId: /^.{0,40}"frame-snapshot".{0,400}?"frameId": ?"([^"]*)"/.exec(line)?.[1] },
    );
  }
  if (broken === 1 && lastBroken) missing.push(`The last line of ${name} is cut off, and is left out.`);
  else if (broken > 0) missing.push(`${plural(broken, 'line')} of ${name} could not be read.`);
  return events;
}

function parseEvent(line: string): Fields | undefined {
  try {
    return /^\s*\{/.test(line) ? fields(JSON.parse(line)) : undefined;
  } catch {
    return undefined;
  }
}

/** Up to format 8 a snapshot has a name, such as `input@call@7`, in place of a phase. */
function phaseOf(snapshot: Fields): Phase {
  const word = textOf(snapshot.phase) ?? textOf(snapshot.snapshotName)?.split('@')[0];
  return word === 'before' || word === 'after' ? word : 'action';
}

class RecordingBuilder {
  private readonly histories = new Map<string, FrameSnapshot[]>();
  private readonly moments = new Map<string, Moment>();

  constructor(
    readonly recording: Recording,
    private readonly folder: string,
  ) {}

  add(event: Fields): void {
    const { recording } = this;
    const timed = { pageId: textOf(event.pageId), time: number(event.time ?? event.timestamp) ?? 0 };
    if (typeof event.type === 'string' && event.type !== 'lost') recording.events++;
    switch (event.type) {
      case 'context-options':
        return this.addContext(event);
      case 'before':
        return this.startCall(event);
      case 'action':
        this.startCall(event);
        return this.continueCall(event);
      case 'input':
      case 'after':
        return this.continueCall(event);
      case 'frame-snapshot':
        return this.addSnapshot(fields(event.snapshot));
      case 'lost':
        return this.addSnapshot({ frameId: event.frameId });
      case 'aria-snapshot':
        this.momentOf(event).ariaFile = this.fileOf(event);
        return;
      case 'screenshot':
      case 'screencast-frame': {
        const file = this.fileOf(event);
        if (file) recording.pictures.push({ ...timed, ...sizeOf(event), file });
        return;
      }
      case 'console': {
        const [level, text] = [textOf(event.messageType) ?? 'log', textOf(event.text) ?? ''];
        // Code that the test itself evaluates has no address.
        recording.console.push({ ...timed, level, text, fromPage: !!fields(event.location).url });
        return;
      }
      case 'event':
        if (event.method === 'pageError') this.addPageError(event, timed.time);
        return;
      case 'resource-snapshot':
        return this.addRequest(fields(event.snapshot));
    }
  }

  private fileOf({ file, _file, sha1, _sha1 }: Fields): string | undefined {
    const [whole, resource] = [textOf(file ?? _file), textOf(sha1 ?? _sha1)];
    return whole ? this.folder + whole : resource && `${this.folder}resources/${resource}`;
  }

  private setClock(wallTime: unknown, time: unknown): void {
    const [wall, own] = [number(wallTime), number(time)];
    if (wall !== undefined && own !== undefined) this.recording.clockOffset ??= wall - own;
  }

  private addContext(event: Fields): void {
    const { recording } = this;
    recording.version = number(event.version) ?? OLDEST_FORMAT;
    if (recording.version > NEWEST_FORMAT) throw unknownFormat(recording.files.path, recording.version);
    recording.title = textOf(event.title);
    recording.viewport = sizeOf(fields(event.options).viewport);
    this.setClock(event.wallTime, event.monotonicTime);
  }

  private startCall(event: Fields): void {
    const [id, method] = [textOf(event.callId), textOf(event.method)];
    this.setClock(event.wallTime, event.startTime);
    // The runner's own steps, of class Test, only repeat these.
    if (!id || !method || !['Frame', 'Page', 'ElementHandle'].includes(textOf(event.class) ?? '')) return;
    const [params, time] = [fields(event.params), number(event.startTime) ?? 0];
    const call: Call = { id, method, params, time, pageId: textOf(event.pageId), moments: {} };
    this.recording.calls.set(id, call);
  }

  private continueCall(event: Fields): void {
    const call = this.recording.calls.get(textOf(event.callId) ?? '');
    if (!call) return;
    call.point = pointOf(event.point) ?? call.point;
    call.box = boxOf(event.box) ?? call.box;
    const error = fields(event.error);
    if (event.error) call.error = textOf(error.message ?? fields(error.error).message) ?? 'It failed.';
  }

  private momentOf(source: Fields): Moment {
    const { recording } = this;
    const [callId, phase, pageId] = [textOf(source.callId) ?? '', phaseOf(source), textOf(source.pageId) ?? ''];
    return kept(this.moments, `${callId} ${phase} ${pageId}`, () => {
      const moment: Moment = { recording, pageId, time: number(source.timestamp) ?? 0, frames: new Map() };
      recording.moments.push(moment);
      const call = recording.calls.get(callId);
      if (call && (call.pageId ??= pageId) === pageId) call.moments[phase] = moment;
      return moment;
    });
  }

  private addSnapshot(source: Fields): void {
    const frameId = textOf(source.frameId) ?? '';
    const history = kept(this.histories, frameId, () => []);
    const snapshot: FrameSnapshot = {
      frameId,
      history,
      index: history.length,
      html: source.html,
      url: textOf(source.frameUrl) ?? '',
      time: number(source.timestamp) ?? 0,
      doctype: textOf(source.doctype),
      viewport: sizeOf(source.viewport),
      overrides: list(source.resourceOverrides)
        .map(fields)
        .map((override) => ({ url: textOf(override.url), file: this.fileOf(override), back: number(override.ref) })),
    };
    history.push(snapshot);
    if (source.html === undefined) return;
    this.setClock(source.wallTime, source.timestamp);
    const moment = this.momentOf(source);
    moment.frames.set(frameId, snapshot);
    if (source.isMainFrame) [moment.main, moment.time] = [snapshot, snapshot.time];
  }

  private addPageError(event: Fields, time: number): void {
    const thrown = fields(fields(event.params).error);
    const { name, message } = fields(thrown.error);
    const words = [textOf(name), textOf(message) ?? textOf(fields(thrown.value).s)].filter(Boolean);
    const text = `Uncaught ${words.join(': ')}`;
    this.recording.console.push({ pageId: textOf(event.pageId), time, level: 'error', text, fromPage: true });
  }

  private addRequest(entry: Fields): void {
    const [request, response] = [fields(entry.request), fields(entry.response)];
    const [content, status] = [fields(response.content), number(response.status) ?? 0];
    this.recording.requests.push({
      pageId: entry._apiRequest ? undefined : textOf(entry.pageref),
      frameId: textOf(entry._frameref),
      time: number(entry._monotonicTime) ?? 0,
      method: textOf(request.method) ?? 'GET',
      url: textOf(request.url) ?? '',
      status: status > 0 ? status : undefined,
      failure: textOf(response._failureText) ?? (entry._wasAborted ? 'aborted' : undefined),
      mime: textOf(content.mimeType)?.split(';')[0] ?? '',
      file: this.fileOf(content),
      redirect: textOf(response.redirectURL) || undefined,
    });
  }
}

/** Reads one `.trace` file and its `.network` file, and adds to `missing` what could not be read. */
export async function readRecording(files: TraceFiles, name: string, missing: string[]): Promise<Recording> {
  const builder = new RecordingBuilder(
    {
      files,
      version: OLDEST_FORMAT,
      events: 0,
      calls: new Map(),
      moments: [],
      pictures: [],
      console: [],
      requests: [],
    },
    name.slice(0, name.lastIndexOf('/') + 1),
  );
  for (const file of [name, name.replace(/\.trace$/i, '.network')]) {
    for (const event of await readEvents(files, file, missing)) builder.add(event);
  }
  return builder.recording;
}
