package io.crossdock.rest.webhook;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Loop;
import io.crossdock.api.Quantities;
import io.crossdock.api.Settings;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.net.PemTrustOptions;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Makes a webhook's requests. A response's status stands whatever becomes of its body. Owned by one loop. */
final class WebhookClient {
    /** Gateways add cookies and policies, far past Vert.x's default of 8 KiB. */
    private static final int MAX_HEADER_BYTES = 256 << 10;

    /** The body is null if it was not wanted or did not arrive whole. */
    record Answer(int status, MultiMap headers, byte @Nullable [] body) {}

    private final AdapterHost host;
    private final Loop loop;
    private final Duration timeout;
    private final HttpClient client;

    /** The responses whose bodies are being buffered, oldest first. Past the limit, only the oldest is read. */
    private final Set<HttpClientResponse> keeping = new LinkedHashSet<>();

    private long keptBytes;

    WebhookClient(AdapterHost host, Loop loop, Settings settings) {
        this.host = host;
        this.loop = loop;
        timeout = settings.get(Webhooks.TIMEOUT);
        HttpClientOptions options = new HttpClientOptions().setMaxHeaderSize(MAX_HEADER_BYTES);
        if (!settings.get(Webhooks.TRUST).isEmpty()) {
            options.setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(settings.get(Webhooks.TRUST))));
        }
        client = host.vertx()
                .createHttpClient(options, new PoolOptions().setHttp1MaxSize(settings.get(Webhooks.CONCURRENCY)));
    }

    /** The future fails only if no status arrives. */
    Future<Answer> post(WebhookRequest.Signed signed, boolean keepBody) {
        Promise<Void> ended = Promise.promise();
        Loop.Timer timer = loop.schedule(
                timeout.toMillis(),
                () -> ended.tryFail(new TimeoutException("no answer within " + Quantities.duration(timeout))));
        Buffer body = Buffer.buffer();
        Future<HttpClientResponse> response = client.request(signed.options().setConnectTimeout(timeout.toMillis()))
                .compose(request -> {
                    request.exceptionHandler(ended::tryFail);
                    ended.future().onFailure(over -> loop.execute(request::reset));
                    return request.send(Buffer.buffer(signed.body()));
                })
                .andThen(result -> {
                    if (result.failed()) {
                        ended.tryFail(result.cause());
                    } else if (!ended.future().isComplete()) {
                        read(result.result(), keepBody ? body : null, ended);
                    }
                });
        return ended.future().transform(end -> {
            timer.cancel();
            if (!response.succeeded()) {
                return Future.failedFuture(end.cause());
            }
            HttpClientResponse got = response.result();
            return Future.succeededFuture(
                    new Answer(got.statusCode(), got.headers(), keepBody && end.succeeded() ? body.getBytes() : null));
        });
    }

    private void read(HttpClientResponse response, @Nullable Buffer body, Promise<Void> ended) {
        response.exceptionHandler(ended::tryFail);
        response.endHandler(end -> ended.tryComplete());
        if (body == null) {
            return;
        }
        keeping.add(response);
        ended.future().onComplete(done -> {
            keeping.remove(response);
            keptBytes -= body.length();
            loop.execute(() -> List.copyOf(keeping).forEach(HttpClientResponse::resume));
        });
        response.handler(chunk -> {
            if (body.length() + (long) chunk.length() > host.limits().messageBytes()) {
                ended.tryFail("the response is over limits.messageSize");
            } else if (!ended.future().isComplete()) {
                body.appendBuffer(chunk);
                keptBytes += chunk.length();
                if (keptBytes > Connector.MAX_HELD_BYTES
                        && !response.equals(keeping.iterator().next())) {
                    response.pause();
                }
            }
        });
    }

    Future<Void> close() {
        return client.close();
    }
}
