// A file for OBS's "Local file" source. A URL source that loads while the server is down stays blank for good;
// this file always loads, and moves on to the overlay once an image from the server arrives.

const literal = (text) => JSON.stringify(text).replaceAll("<", "\\u003c");

export function launcher(overlayAddress, root) {
  const page = `<!doctype html>
<meta charset="utf-8">
<title>Waiting for the leaderboard</title>
<script>
  setInterval(() => {
    const probe = new Image();
    probe.onload = () => {
      if (!window.leaving) location.replace(${literal(overlayAddress)});
      window.leaving = true;
    };
    probe.src = ${literal(`${root}static/icon.svg?`)} + Date.now();
  }, 1000);
</script>
`;
  return new Blob([page], { type: "text/html" });
}
