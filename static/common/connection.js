// The badge that says whether what is on screen is live.

import { setText } from "./dom.js";

const LABELS = { connecting: "Connecting", live: "Live", reconnecting: "Reconnecting", closed: "Offline" };

export function showConnection(client, badge) {
  const show = () => {
    badge.dataset.status = client.status;
    setText(badge, LABELS[client.status]);
  };
  client.addEventListener("status", show);
  show();
}
