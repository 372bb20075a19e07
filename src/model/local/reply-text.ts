/** Gathers a reply up to its first stop string, and passes on only text that is sure to stay. */
export class ReplyText {
  text = '';
  stopped = false;
  private passedOn = 0;
  private readonly stops: string[];

  constructor(
    stops: string[],
    private readonly onText: (text: string) => void,
    /** The end of the prefix, which the model writes again but is no part of the reply. */
    private takenBack = '',
  ) {
    this.stops = stops.filter((stop) => stop !== '');
  }

  add(piece: string): void {
    this.text += piece.startsWith(this.takenBack) ? piece.slice(this.takenBack.length) : piece;
    this.takenBack = '';
    const found = this.stops.map((stop) => this.text.indexOf(stop, this.passedOn));
    const end = Math.min(...found.filter((index) => index >= 0));
    if (end === Infinity) return this.passOn(this.startOfPossibleStop());
    this.text = this.text.slice(0, end);
    this.stopped = true;
  }

  finish(): string {
    this.passOn(this.text.length);
    return this.text;
  }

  private startOfPossibleStop(): number {
    let at = this.passedOn;
    while (!this.couldStartStop(this.text.slice(at))) at++;
    return at;
  }

  private couldStartStop(tail: string): boolean {
    return tail === '' || this.stops.some((stop) => stop.startsWith(tail));
  }

  private passOn(end: number): void {
    if (end > this.passedOn) this.onText(this.text.slice(this.passedOn, end));
    this.passedOn = end;
  }
}
