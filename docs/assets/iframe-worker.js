// The site's search runs in a Worker, and browsers start none for a page that was opened as a file.
// For such a page, this runs the worker's script in a hidden frame.
if (location.protocol === "file:") {
  window.Worker = class {
    constructor(url) {
      this.frame = document.createElement("iframe");
      this.frame.hidden = true;
      this.frame.srcdoc = `<script src="${url}"></script>`;
      this.loaded = new Promise((resolve) => {
        this.frame.onload = () => {
          const inside = this.frame.contentWindow;
          inside.postMessage = (data) => this.onmessage?.({ data: structuredClone(data) });
          resolve(inside);
        };
      });
      document.body.append(this.frame);
    }

    async postMessage(message) {
      const data = structuredClone(message); // the worker changes what it is given
      const inside = await this.loaded;
      inside.dispatchEvent(new MessageEvent("message", { data }));
    }

    terminate() {
      this.frame.remove();
    }
  };
}
