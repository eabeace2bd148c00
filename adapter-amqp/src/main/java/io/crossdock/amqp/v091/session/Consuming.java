package io.crossdock.amqp.v091.session;

import io.crossdock.amqp.v091.codec.Arguments;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.amqp.v091.message.Outbound;
import io.crossdock.amqp.v091.topology.QueueMethods;
import io.crossdock.amqp.v091.topology.Streams;
import io.crossdock.api.Address;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.LogQuery;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Reason;
import io.crossdock.api.Session;
import io.crossdock.api.Settlement;
import io.crossdock.api.Text;
import io.crossdock.api.kit.ConsumerSource;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Starts and ends a channel's consumers, and serves {@code basic.get}. */
final class Consuming {

    private final Channel channel;
    private final Session session;
    private final AutoDelete autoDelete;
    private final Map<String, Subscriber> byTag = new LinkedHashMap<>();
    private @Nullable String replyQueue;

    Consuming(Channel channel) {
        this.channel = channel;
        this.session = channel.session;
        this.autoDelete = new AutoDelete(channel, session);
    }

    Collection<Subscriber> subscribers() {
        return byTag.values();
    }

    String replyQueue() {
        if (replyQueue == null) {
            throw ReplyCode.PRECONDITION_FAILED.error("fast reply consumer does not exist; consume "
                    + QueueMethods.DIRECT_REPLY + " on this channel first");
        }
        return replyQueue;
    }

    Future<?> consume(Method method) {
        String tag = method.text("consumer").isEmpty() ? QueueMethods.unique("amq.ctag-") : method.text("consumer");
        if (byTag.containsKey(tag)) {
            throw ReplyCode.NOT_ALLOWED.error("attempt to reuse consumer tag " + Text.quote(tag));
        }
        Future<Address> source = method.name("queue").equals(QueueMethods.DIRECT_REPLY)
                ? openReplyQueue(method)
                : Future.succeededFuture(channel.queues.require(method));
        return source.compose(address -> {
            Subscriber subscriber =
                    new Subscriber(channel, tag, address.name(), method.flag("noAck"), channel.deliveries.prefetch);
            return attach(address, method, subscriber).compose(attached -> {
                if (!channel.isOpen()) {
                    return end(subscriber);
                }
                byTag.put(tag, subscriber);
                channel.answer(method, Future.succeededFuture(MethodType.BASIC_CONSUME_OK.with(tag)));
                channel.deliveries.flow();
                return Future.succeededFuture();
            });
        });
    }

    private Future<Address> openReplyQueue(Method method) {
        if (replyQueue != null || !method.flag("noAck")) {
            String why =
                    replyQueue != null ? "reply consumer already set" : "reply consumer cannot acknowledge; set no-ack";
            throw ReplyCode.PRECONDITION_FAILED.error(why);
        }
        return session.queues()
                .generate(
                        QueueSpec.named(QueueMethods.DIRECT_REPLY + ".")
                                .withKind(QueueSpec.Kind.TEMPORARY)
                                .withScope(QueueSpec.Scope.GENERATED)
                                .with(QueueSettings.MAX_PRIORITY, 0),
                        UUID.randomUUID())
                .onSuccess(name -> replyQueue = name)
                .map(Address.Queue::new);
    }

    private Future<Void> attach(Address address, Method method, Subscriber subscriber) {
        Arguments arguments = new Arguments(method.table("arguments"));
        String selector = arguments.text("x-selector");
        if (address instanceof Address.Log) {
            if (subscriber.noAck || !channel.deliveries.isLimited()) {
                throw ReplyCode.PRECONDITION_FAILED.error(
                        "a consumer of a stream needs a prefetch count, and must acknowledge");
            }
            return Streams.start(session, address.name(), arguments)
                    .compose(from -> subscriber.window.open(
                            ConsumerSource.log(LogQuery.of(address.name(), from).withSelector(selector), false)));
        }
        Long priority = arguments.number("x-priority", Integer.MIN_VALUE, Integer.MAX_VALUE);
        var mode = method.flag("exclusive") ? ConsumerOptions.Mode.EXCLUSIVE : ConsumerOptions.Mode.COMPETE;
        ConsumerOptions options = ConsumerOptions.DEFAULT.withSelector(selector).withMode(mode);
        return consume(subscriber, options.withPriority(priority == null ? 0 : priority.intValue()));
    }

    private Future<Void> consume(Subscriber subscriber, ConsumerOptions options) {
        Supplier<Future<Void>> open =
                () -> subscriber.window.open(ConsumerSource.queue(subscriber.queue, options.withCreate(false)));
        Future<Void> opened = subscriber.tag == null ? open.get() : autoDelete.join(subscriber.queue, open);
        return Futures.unless(
                Reason.CONFLICT,
                opened,
                () -> Future.failedFuture(ReplyCode.ACCESS_REFUSED.error(
                        channel.host.describe("queue", subscriber.queue) + " in exclusive use")));
    }

    Future<Void> cancel(String tag) {
        Subscriber subscriber = byTag.remove(tag);
        return subscriber == null ? Future.succeededFuture() : end(subscriber);
    }

    private Future<Void> end(Subscriber subscriber) {
        boolean forReplies = subscriber.queue.equals(replyQueue);
        replyQueue = forReplies ? null : replyQueue;
        Future<Void> cancelled = subscriber.window.finish();
        channel.deliveries.releaseHeld(subscriber);
        return cancelled
                .compose(done -> forReplies
                        ? session.queues().delete(subscriber.queue)
                        : autoDelete.deleteIfAbandoned(subscriber.queue))
                .otherwiseEmpty();
    }

    /** Called when the subscriber's queue has been deleted. */
    void ended(Subscriber subscriber) {
        String tag = subscriber.tag;
        if (tag != null && byTag.remove(tag, subscriber)) {
            channel.deliveries.releaseHeld(subscriber);
            if (channel.owner.handshake.clientCan("consumer_cancel_notify")) {
                channel.send(MethodType.BASIC_CANCEL.with(tag, true));
            }
        }
    }

    /** The consumers end first, so that none of them is handed what goes back. */
    Future<?> release() {
        List<Future<?>> endings = new ArrayList<>();
        List.copyOf(byTag.keySet()).forEach(tag -> endings.add(cancel(tag)));
        endings.add(channel.deliveries.requeueAll());
        return Future.join(endings);
    }

    private record Got(Delivery delivery, Message message) {}

    Future<?> get(Method method) {
        String queue = channel.queues.requireQueue(method);
        List<Got> got = new ArrayList<>(1);
        Subscriber getter = new Subscriber(
                channel, queue, method.flag("noAck"), (delivery, message) -> got.add(new Got(delivery, message)));
        return consume(getter, ConsumerOptions.DEFAULT)
                .compose(attached -> {
                    getter.window.allow(1);
                    return getter.window.drain();
                })
                .compose(drained -> getter.window.finish())
                .compose(cancelled -> got.isEmpty()
                        ? channel.answer(method, Future.succeededFuture(MethodType.BASIC_GET_EMPTY.with("")))
                                .mapEmpty()
                        : session.queues()
                                .describe(queue)
                                .map(QueueStatus::ready)
                                .otherwise(0L)
                                .compose(left ->
                                        hand(method, getter, got.get(0), left).mapEmpty()));
    }

    private Future<?> hand(Method get, Subscriber getter, Got got, long left) {
        if (!channel.isOpen() || !channel.owner.connection.isOpen()) {
            got.delivery().settle(Settlement.RELEASE);
            getter.window.release();
            return Future.succeededFuture();
        }
        Outbound content = channel.deliveries.render(getter, got.delivery(), got.message());
        if (content == null) {
            return get(get);
        }
        long tag = channel.deliveries.track(getter, got.delivery());
        channel.send(
                MethodType.BASIC_GET_OK.with(
                        tag, got.delivery().redelivered(), content.exchange(), content.key(), left),
                content);
        return Future.succeededFuture();
    }
}
