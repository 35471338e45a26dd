import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "../../infra/local/loopback.ts";

/** Stands in for a chat service. It gives the answers in turn and repeats the last. */
export async function serveWebhook(...answers: (number | "hang")[]) {
  const received: { path?: string; type?: string; body: unknown }[] = [];
  const server = createServer((request, response) => {
    const answer = answers[Math.min(received.length, answers.length - 1)] ?? 200;
    void json(request).then((body) => {
      received.push({ path: request.url, type: request.headers["content-type"], body });
      if (answer !== "hang") response.writeHead(answer, { location: "/elsewhere" }).end();
    });
  });
  const listening = await listen(server);
  return { ...listening, url: `http://${listening.address}/services/s3cret`, received };
}
