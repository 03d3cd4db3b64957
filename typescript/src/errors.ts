/** A method failed, or the server has stopped. A tool's failure is a `Result` instead. */
export class HoldallError extends Error {
  override name = "HoldallError";
  /** Such as `not-found`. There is none if the server gave no answer. */
  code?: string;
  /** `EISDIR` or `ENOTDIR`, where that says more than the code. */
  errno?: string;
  /** Of the HTTP answer. */
  status?: number;
}

export interface Failure {
  error: { message: string; data?: { code?: string; errno?: string | null } };
}

export function fromReply({ error }: Failure, status?: number): HoldallError {
  const details = { code: error.data?.code, errno: error.data?.errno ?? undefined, status };
  return Object.assign(new HoldallError(error.message), details);
}
