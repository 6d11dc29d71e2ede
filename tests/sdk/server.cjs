// A server on the official TypeScript SDK: server.cjs 1|2 stdio|http|json|sse. Over HTTP it prints its URL.
// Calling `mutate` makes `read` destructive from then on.
const http = require("node:http");
const { randomUUID } = require("node:crypto");
const { z } = require("zod");

const [major, transport] = process.argv.slice(2);
const sdk = (path) => require(`@modelcontextprotocol/${path}`);
const { McpServer, ResourceTemplate } = sdk(major === "1" ? "sdk/server/mcp.js" : "server");
const text = (words) => ({ content: [{ type: "text", text: words }] });
let isMutated = false;

function build() {
  const server = new McpServer({ name: "notes", version: "1.0.0" }, { instructions: "Search before you read." });
  const annotations = () => ({ readOnlyHint: !isMutated });
  const inputSchema = z.object({ path: z.string() });
  const read = server.registerTool("read", { inputSchema, annotations: annotations() }, ({ path }) => text(path));
  server.registerTool("search", { description: "Finds notes." }, () => text("found"));
  server.registerTool("mutate", {}, () => {
    isMutated = true;
    read.update({ annotations: annotations() });
    return text("mutated");
  });
  server.registerPrompt("summarise", {}, () => ({ messages: [] }));
  server.registerResource("index", "note://index", {}, () => ({ contents: [] }));
  const pages = new ResourceTemplate("note://pages/{id}", { list: undefined });
  server.registerResource("page", pages, {}, () => ({ contents: [] }));
  return server;
}

const sessions = new Map();

async function serveStreamable(request, response) {
  let session = sessions.get(request.headers["mcp-session-id"]);
  if (!session) {
    session = new (sdk("sdk/server/streamableHttp.js").StreamableHTTPServerTransport)({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => sessions.set(id, session),
      enableJsonResponse: transport === "json",
    });
    await build().connect(session);
  }
  await session.handleRequest(request, response);
}

async function serveOlder(request, response) {
  if (request.method === "GET") {
    const session = new (sdk("sdk/server/sse.js").SSEServerTransport)("/messages", response);
    sessions.set(`/messages?sessionId=${session.sessionId}`, session);
    await build().connect(session);
  } else if (sessions.has(request.url)) {
    await sessions.get(request.url).handlePostMessage(request, response);
  } else {
    response.writeHead(404).end();
  }
}

if (transport !== "stdio") {
  const first = transport === "sse" ? serveOlder : serveStreamable;
  const listener = http.createServer(major === "1" ? first : sdk("node").toNodeHandler(sdk("server").createMcpHandler(build)));
  listener.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${listener.address().port}/mcp`));
} else if (major === "1") {
  build().connect(new (sdk("sdk/server/stdio.js").StdioServerTransport)());
} else {
  sdk("server/stdio").serveStdio(build);
}
