export const packages = ["@opentelemetry/api@1.9.0"];
