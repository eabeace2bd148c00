package io.crossdock.rest.publish;

import io.crossdock.api.Address;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Content;
import io.crossdock.api.Delivery;
import io.crossdock.api.Digests;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Namespace;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Queues;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Settlement;
import io.crossdock.api.Text;
import io.crossdock.api.kit.ConsumerSource;
import io.crossdock.api.kit.CreditWindow;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.codec.JsonForm;
import io.crossdock.rest.config.RestSettings;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Problem;
import io.crossdock.rest.http.Responses;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Requests that expect a reply. Each has its own reply queue, so a responder need not echo any id. The queue of a
 * waiting request is deleted with its session. That of {@code reply=async} is durable, and expires when unused.
 */
public final class Requests {
    public static final String PARAMETER = "reply";
    public static final String PATH = "/v1/replies/";

    private static final Duration MAX_WAIT = Duration.ofMinutes(5);

    /** Only the first reply is shown, but a responder is not refused for answering again. */
    private static final long MAX_REPLIES = 100;

    private Requests() {}

    static Future<Void> send(Call call, Message message) {
        if (message.isRequest()) {
            throw Refusal.invalid("reply: the broker gives the request its reply address, so leave replyTo out");
        }
        boolean async = "async".equals(call.query().text(PARAMETER));
        long waitMillis = async ? 0 : call.query().millis(PARAMETER, Duration.ZERO, MAX_WAIT);
        if (!async && waitMillis == 0) {
            throw Refusal.invalid("reply: must be async, or a duration above zero");
        }
        String id = UUID.randomUUID().toString();
        QueueSpec queue = QueueSpec.named(queueName(call, id))
                .with(QueueSettings.MAX_MESSAGES, MAX_REPLIES)
                .with(QueueSettings.MAX_PRIORITY, 0);
        Queues queues = call.session().queues();
        if (async) {
            Message.Builder request = request(message, id, new Address.Queue(queue.name()));
            Duration retention = call.host().settings().get(RestSettings.REPLY_RETENTION);
            return queues.declare(queue.withKind(QueueSpec.Kind.SUBSCRIPTION)
                            .withScope(QueueSpec.Scope.REPLY)
                            .with(QueueSettings.EXPIRES_AFTER, retention))
                    .compose(made -> publish(call, request.build())
                            .recover(refused ->
                                    queues.delete(queue.name()).transform(gone -> Future.failedFuture(refused))))
                    .compose(sent -> pending(call, id));
        }
        // No responder should start on a request that its sender has given up on.
        long expiresAtMillis =
                message.expiresAtMillis() == 0 ? call.nowMillis() + waitMillis : message.expiresAtMillis();
        String late =
                "the request was sent, but no reply came within " + call.query().text(PARAMETER);
        return queues.generate(
                        queue.withName(ReplyTokens.QUEUE_PREFIX)
                                .withKind(QueueSpec.Kind.TEMPORARY)
                                .withScope(QueueSpec.Scope.REPLY),
                        UUID.randomUUID())
                .compose(name -> publish(
                                call,
                                request(message, id, new Address.Queue(name))
                                        .expiresAtMillis(expiresAtMillis)
                                        .build())
                        .compose(sent -> await(call, name, waitMillis, call.disconnected())))
                .compose(reply -> answer(call, reply.orElseThrow(() -> new Problem(504, "no-reply", late))));
    }

    /** Leaves the reply where it is, so that a client that lost the answer can ask again. */
    public static Future<?> fetch(Call call) {
        String queue = existing(call);
        // The reply is stored, so the client of a node that is going can ask another for it.
        Future<?> interrupted = Future.any(call.disconnected(), call.draining());
        return await(call, queue, call.query().millis("wait", Duration.ZERO, MAX_WAIT), interrupted)
                .compose(reply -> reply.isPresent() ? answer(call, reply.get()) : pending(call, call.path("id")));
    }

    public static Future<?> delete(Call call) {
        return call.noContentAfter(call.session().queues().delete(existing(call)));
    }

    private static String existing(Call call) {
        String queue = queueName(call, call.path("id"));
        if (call.session().queues().find(queue) == null) {
            throw Refusal.notFound("this user has no request " + Text.quote(call.path("id")) + "; it may have expired");
        }
        return queue;
    }

    /** The name is a hash of the user and the id, so it does not reveal the URL, and another user cannot use the id. */
    private static String queueName(Call call, String id) {
        return ReplyTokens.QUEUE_PREFIX + Digests.fingerprint(call.session().user(), id);
    }

    private static Message.Builder request(Message message, String id, Address replyTo) {
        Content sent = message.sentContent();
        Object correlationId = sent.correlationId() == null && sent.messageId() == null
                ? Digests.fingerprint(id)
                : sent.correlationId();
        return message.toBuilder(sent.asRequest(sent.messageId(), correlationId, replyTo));
    }

    private static Future<Void> publish(Call call, Message request) {
        return call.session().publish(request).compose(accepted -> {
            if (accepted.duplicate()) {
                throw Refusal.conflict(
                        "the queue has already taken a message with this id, and its reply goes to that request");
            } else if (!accepted.routed()) {
                String address = Text.quote(request.address().toString());
                throw new Problem(503, "no-responder", "nothing subscribes to " + address);
            }
            return Future.succeededFuture();
        });
    }

    private static Future<Void> pending(Call call, String id) {
        String namespace = call.session().namespace();
        String url = PATH + id + (namespace.equals(Namespace.DEFAULT) ? "" : "?namespace=" + namespace);
        call.request().response().putHeader("Location", url).putHeader("Retry-After", "1");
        return call.json(202, Map.of("url", url));
    }

    private static Future<Void> answer(Call call, Message reply) {
        if (String.valueOf(call.request().getHeader("Accept")).contains(JsonForm.MEDIA_TYPE)) {
            Responses.end(call.routing(), 200, JsonForm.MEDIA_TYPE, Json.line(JsonForm.write(reply)));
            return Future.succeededFuture();
        }
        return call.raw(reply, Map.of());
    }

    /** A consumer only signals the arrival. A browse then reads the reply, even if another reader holds it. */
    private static Future<Optional<Message>> await(Call call, String queue, long waitMillis, Future<?> interrupted) {
        Queues queues = call.session().queues();
        Supplier<Future<Optional<Message>>> first = () -> queues.browse(queue, -1, 1, null)
                .map(found -> found.stream().findFirst().map(QueuedMessage::message));
        return first.get().compose(there -> {
            if (there.isPresent() || waitMillis == 0) {
                return Future.succeededFuture(there);
            }
            Arrival arrival = new Arrival(Promise.promise());
            Loop.Timer timer = call.session().loop().schedule(waitMillis, arrival.over()::tryComplete);
            interrupted.onSuccess(gone -> arrival.over().tryComplete());
            call.request().resume();
            CreditWindow window = new CreditWindow(call.session(), arrival);
            return window.open(ConsumerSource.queue(queue, ConsumerOptions.DEFAULT.withCreate(false)))
                    .compose(opened -> {
                        window.allow(1);
                        return arrival.over().future().compose(over -> window.close(Settlement.RELEASE));
                    })
                    .andThen(over -> timer.cancel())
                    .compose(over -> first.get());
        });
    }

    private record Arrival(Promise<Void> over) implements Receiver {
        @Override
        public void deliver(Delivery delivery, Message message) {
            over.tryComplete();
        }

        @Override
        public void ended(Refusal why) {
            over.tryComplete();
        }
    }
}
