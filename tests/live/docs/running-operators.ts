export const packages = ["@hono/node-server@2.1.13"];
export const controlPlane = { controllers: false };
