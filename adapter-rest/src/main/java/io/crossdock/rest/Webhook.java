package io.crossdock.rest;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Address;
import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Content;
import io.crossdock.api.Delivery;
import io.crossdock.api.Job;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Quantities;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Settings;
import io.crossdock.api.Settlement;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.net.PemTrustOptions;
import java.time.Duration;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Posts a queue's messages to an endpoint. A message that failed keeps its place among the concurrent ones while it backs
 * off, so an endpoint that is down is not sent the whole queue. Owned by one loop.
 */
final class Webhook implements Job, Receiver {
    /** These say that the message itself is at fault, so that another try is no use. */
    private static final Set<Integer> FINAL_STATUSES = Set.of(400, 413, 415, 422);

    private record Answer(int status, MultiMap headers, byte[] body) {}

    private final AdapterHost host;
    private final Settings settings;
    private final WebhookRequest requests;
    private final Job.Context context;
    private final Loop loop;
    private final HttpClient client;
    private @Nullable Consumer consumer;
    private long quietUntilMillis;
    private boolean stopped;

    Webhook(Settings settings, WebhookRequest requests, Job.Context context) {
        this.host = context.host();
        this.settings = settings;
        this.requests = requests;
        this.context = context;
        this.loop = context.session().loop();
        HttpClientOptions options = new HttpClientOptions();
        if (!settings.get(Webhooks.TRUST).isEmpty()) {
            options.setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(settings.get(Webhooks.TRUST))));
        }
        client = host.vertx()
                .createHttpClient(options, new PoolOptions().setHttp1MaxSize(settings.get(Webhooks.CONCURRENCY)));
    }

    @Override
    public Future<?> start() {
        return context.session()
                .queues()
                .consume(settings.get(Webhooks.QUEUE), ConsumerOptions.DEFAULT, this)
                .onSuccess(attached -> {
                    consumer = attached;
                    attached.grant(settings.get(Webhooks.CONCURRENCY));
                });
    }

    @Override
    public void deliver(Delivery delivery, Message message) {
        if (stopped) {
            return;
        }
        if (quietUntilMillis > loop.nowMillis()) {
            loop.schedule(quietUntilMillis - loop.nowMillis(), () -> deliver(delivery, message));
            return;
        }
        try {
            post(requests.sign(host, message, delivery, loop.nowMillis()), replyToken(message) != null)
                    .onComplete(result -> loop.execute(() -> {
                        if (result.failed()) {
                            retry(delivery, String.valueOf(result.cause().getMessage()), 0);
                        } else if (!stopped) {
                            answered(delivery, message, result.result());
                        }
                    }));
        } catch (Refusal unsendable) {
            reject(delivery, unsendable.detail());
        }
    }

    private Future<Answer> post(WebhookRequest.Signed signed, boolean keepBody) {
        Promise<Answer> answer = Promise.promise();
        Duration timeout = settings.get(Webhooks.TIMEOUT);
        Loop.Timer timer = loop.schedule(
                timeout.toMillis(),
                () -> answer.tryFail(new TimeoutException("no answer within " + Quantities.duration(timeout))));
        client.request(signed.options().setConnectTimeout(timeout.toMillis()))
                .compose(request -> send(request, signed.body(), answer))
                .onSuccess(response -> read(response, keepBody, answer))
                .onFailure(answer::tryFail);
        return answer.future().andThen(done -> timer.cancel());
    }

    private static Future<HttpClientResponse> send(HttpClientRequest request, byte[] body, Promise<Answer> answer) {
        request.exceptionHandler(answer::tryFail);
        answer.future().onFailure(over -> request.reset());
        return request.send(Buffer.buffer(body));
    }

    private void read(HttpClientResponse response, boolean keepBody, Promise<Answer> answer) {
        Buffer body = Buffer.buffer();
        response.exceptionHandler(answer::tryFail);
        response.endHandler(
                end -> answer.tryComplete(new Answer(response.statusCode(), response.headers(), body.getBytes())));
        response.handler(chunk -> {
            if (body.length() + (long) chunk.length() > host.limits().messageBytes()) {
                answer.tryFail("the response is over limits.messageSize");
            } else if (keepBody) {
                body.appendBuffer(chunk);
            }
        });
    }

    private void answered(Delivery delivery, Message message, Answer answer) {
        String status = "the endpoint answered " + answer.status();
        if (answer.status() / 100 == 2) {
            reply(message, answer).onComplete(replied -> settle(delivery, Settlement.ACCEPT, "messages"));
        } else if (FINAL_STATUSES.contains(answer.status())) {
            reply(message, answer).onComplete(replied -> reject(delivery, status));
        } else {
            retry(
                    delivery,
                    status + (answer.status() / 100 == 3 ? ", and redirects are not followed" : ""),
                    retryAfterMillis(answer));
        }
    }

    /** A request that was passed on may have a token as its reply address already. */
    private static @Nullable String replyToken(Message request) {
        Address replyTo = request.content().replyTo();
        return request.replyToken() != null || replyTo == null ? request.replyToken() : ReplyTokens.in(replyTo);
    }

    /** Only by the token, which leads nowhere that the requester could not have sent to itself. */
    private Future<?> reply(Message request, Answer answer) {
        String token = replyToken(request);
        if (token == null) {
            return Future.succeededFuture();
        }
        String type = answer.headers().get("Content-Type");
        Content asked = request.content();
        Content content = new Content(
                HeaderForm.kind(type, answer.body()),
                answer.body(),
                type,
                List.of(new Property("httpStatus", answer.status())),
                null,
                asked.correlationId() != null ? asked.correlationId() : asked.messageId(),
                null,
                null);
        return context.session()
                .publish(Message.to(new Address.Queue(token), content)
                        .origin(RestAdapter.NAME)
                        .timestampMillis(loop.nowMillis())
                        .build())
                .onFailure(refused -> context.note("the reply was refused: " + refused.getMessage()));
    }

    private long retryAfterMillis(Answer answer) {
        String value = String.valueOf(answer.headers().get("Retry-After")).strip();
        try {
            return value.matches("\\d{1,12}")
                    ? Long.parseLong(value) * 1_000
                    : ZonedDateTime.parse(value, DateTimeFormatter.RFC_1123_DATE_TIME)
                                    .toInstant()
                                    .toEpochMilli()
                            - loop.nowMillis();
        } catch (DateTimeParseException absent) {
            return 0;
        }
    }

    /** The queue counts the failure, and dead-letters the message at its limit. Retry-After holds the others back too. */
    private void retry(Delivery delivery, String why, long askedMillis) {
        if (stopped) {
            return;
        }
        context.note(why);
        long maxMillis = settings.get(Webhooks.MAX_BACKOFF).toMillis();
        double doubled =
                Math.scalb((double) settings.get(Webhooks.BACKOFF).toMillis(), Math.min(delivery.failures(), 40));
        long backoffMillis = (long) Math.min(
                (double) maxMillis, doubled * ThreadLocalRandom.current().nextDouble(1, 1.25));
        quietUntilMillis = Math.max(quietUntilMillis, loop.nowMillis() + Math.min(askedMillis, maxMillis));
        loop.schedule(backoffMillis, () -> settle(delivery, new Settlement(Settlement.Kind.FAIL, why), "failures"));
    }

    private void reject(Delivery delivery, String why) {
        context.note(why);
        settle(delivery, Settlement.reject(why), "rejected");
    }

    private void settle(Delivery delivery, Settlement settlement, String figure) {
        if (!stopped) {
            delivery.settle(settlement);
            context.count(figure, 1);
            requireNonNull(consumer).grant(1);
        }
    }

    @Override
    public void ended(Refusal why) {
        context.fail(why);
    }

    @Override
    public Future<?> stop() {
        stopped = true;
        return Future.join(
                consumer == null ? Future.succeededFuture() : consumer.close(Settlement.REQUEUE), client.close());
    }
}
