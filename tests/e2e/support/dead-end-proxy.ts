import { once } from "node:events";
import { createServer } from "node:http";

/** A proxy that notes what it is asked for, and passes nothing on. Browsers reach loopback directly. */
export async function startDeadEndProxy(t) {
  const asked = [];
  const refuse = (request) => {
    asked.push(request.url);
    request.socket.destroy();
  };
  const server = createServer(refuse).on("connect", refuse).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  return { asked, env: { all_proxy: `http://127.0.0.1:${server.address().port}`, no_proxy: "" } };
}
