// Broadcasts the JSON body of each POST to every socket. The only argument is the port.
const { createServer } = require("node:http");
const { json } = require("node:stream/consumers");
const { Server } = require("socket.io");

const http = createServer(async (request, response) => {
  if (request.method === "POST") io.emit("diff", await json(request));
  response.end();
});
const io = new Server(http, { transports: ["websocket"], serveClient: false });
http.listen({ host: "127.0.0.1", port: Number(process.argv[2]), backlog: 8192 });
