/**
 * ggml waits for the queue before it writes each input of a token, and each wait is a round trip to
 * the GPU process. This skips those that follow no submission, to show what they cost.
 */
export function saveWaits() {
  const { submit, onSubmittedWorkDone } = GPUQueue.prototype;
  let lastWait = Promise.resolve();
  let submitted = false;
  GPUQueue.prototype.submit = function (commands) {
    submitted = true;
    return submit.call(this, commands);
  };
  GPUQueue.prototype.onSubmittedWorkDone = function () {
    if (submitted) lastWait = onSubmittedWorkDone.call(this);
    submitted = false;
    return lastWait;
  };
}
