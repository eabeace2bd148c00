package io.crossdock.rest.http;

import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Quantities;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.rest.config.RestSettings;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Reads request bodies, within a limit for each and at the pace that the memory budget allows. It is shared by all loops. */
public final class Bodies {
    private final AtomicLong heldBytes = new AtomicLong();
    private final long memoryBytes;
    private final long timeoutMillis;

    public Bodies(Settings settings) {
        long configured = settings.get(RestSettings.BODY_MEMORY);
        memoryBytes = configured > 0 ? configured : Long.MAX_VALUE;
        timeoutMillis = settings.get(RestSettings.BODY_TIMEOUT).toMillis();
    }

    /** One body, on its request's loop. Memory is charged as bytes arrive, and never by Content-Length. */
    final class Upload {
        private final Call call;
        private final long maxBytes;
        private final String limitName;
        private final List<Buffer> chunks = new ArrayList<>();
        private final Promise<byte[]> result = Promise.promise();
        private final Memory memory;
        private long sizeBytes;
        private long chargedBytes;
        private boolean awaitingMemory;
        private boolean waited;
        private Loop.@Nullable Timer timer;

        Upload(Call call, long maxBytes, String limitName) {
            this.call = call;
            this.memory = call.session().memory();
            this.maxBytes = maxBytes;
            this.limitName = limitName;
        }

        Future<byte[]> read() {
            HttpServerRequest request = call.request();
            String encoding = request.getHeader(HttpHeaders.CONTENT_ENCODING);
            if (encoding != null && !encoding.equalsIgnoreCase("identity")) {
                throw new Problem(415, "unsupported", "Content-Encoding is not supported; send the body as it is");
            }
            String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
            if (length != null && Long.parseLong(length) > maxBytes) {
                throw tooLarge();
            }
            if ("100-continue".equalsIgnoreCase(request.getHeader(HttpHeaders.EXPECT))) {
                request.response().writeContinue();
            }
            call.disconnected().onSuccess(gone -> cutShort());
            request.handler(this::received).endHandler(end -> ended()).exceptionHandler(failure -> cutShort());
            watch();
            request.resume();
            return result.future();
        }

        void release() {
            heldBytes.addAndGet(-sizeBytes);
            sizeBytes = 0;
            uncharge();
            chunks.clear();
            if (timer != null) {
                timer.cancel();
            }
        }

        private void received(Buffer chunk) {
            if (result.future().isComplete()) {
                return;
            }
            append(chunk);
            long allBytes = heldBytes.addAndGet(chunk.length());
            if (sizeBytes > maxBytes) {
                result.fail(tooLarge());
            } else if (allBytes > memoryBytes && allBytes > sizeBytes) {
                // A single body may exceed the limit, or a large message could never be sent.
                result.fail(Refusal.busy("requests in progress fill " + RestSettings.BODY_MEMORY.key()));
            } else {
                charge(chunk.length());
            }
        }

        private void charge(int moreBytes) {
            chargedBytes += moreBytes;
            memory.holdInput(moreBytes);
            Future<Void> room = memory.inputRoom();
            if (!room.isComplete() && !awaitingMemory) {
                awaitingMemory = true;
                call.request().pause();
                room.onSuccess(now -> {
                    awaitingMemory = false;
                    waited = true;
                    call.request().resume();
                });
            }
        }

        private void uncharge() {
            memory.holdInput(-chargedBytes);
            chargedBytes = 0;
        }

        /** Joins small chunks, since their overhead is not counted in bytes. */
        private void append(Buffer chunk) {
            sizeBytes += chunk.length();
            Buffer last = chunks.isEmpty() ? null : chunks.get(chunks.size() - 1);
            if (last != null && last.length() < 1024) {
                Buffer joined = Buffer.buffer(last.length() + chunk.length());
                chunks.set(chunks.size() - 1, joined.appendBuffer(last).appendBuffer(chunk));
            } else {
                chunks.add(chunk);
            }
        }

        private void ended() {
            if (result.future().isComplete()) {
                return;
            }
            byte[] body = new byte[(int) sizeBytes];
            int offset = 0;
            for (Buffer chunk : chunks) {
                chunk.getBytes(body, offset);
                offset += chunk.length();
            }
            chunks.clear();
            result.complete(body);
            // From here on, core accounts for the body as a publish.
            uncharge();
        }

        private void cutShort() {
            result.tryFail(Refusal.invalid("the body was cut short"));
        }

        private void watch() {
            long seenBytes = sizeBytes;
            waited = false;
            if (timeoutMillis > 0 && !result.future().isComplete()) {
                timer = call.session().loop().schedule(timeoutMillis, () -> {
                    if (sizeBytes == seenBytes && !awaitingMemory && !waited) {
                        result.tryFail(
                                new Problem(408, "timeout", "the body stalled for " + RestSettings.BODY_TIMEOUT.key()));
                    }
                    watch();
                });
            }
        }

        private Refusal tooLarge() {
            return Refusal.tooLarge("the body is over " + Quantities.size(maxBytes) + ", " + limitName);
        }
    }
}
