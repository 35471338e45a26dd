/** The ports of a deployment on Google Cloud. Google's clients take time to load, so import this only when it is needed. */
export { connectCloud, connectGke } from "../../gcp/connect.ts";
