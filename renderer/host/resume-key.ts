/** Under it is what to open again when this tab's session has gone. Another run of the server has another address. */
export const RESUME_KEY = `trtscope.resume${location.search}`;
