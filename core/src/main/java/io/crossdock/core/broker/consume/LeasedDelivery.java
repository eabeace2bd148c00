package io.crossdock.core.broker.consume;

import io.crossdock.api.Consumer;
import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Text;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.queue.store.Ids;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.transaction.Work;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A delivery from a queue. */
public record LeasedDelivery(QueueConsumer consumer, Handover handover) implements Delivery {
    private static final Pattern RECEIPT = Pattern.compile("([0-9a-f]{1,16})-([0-9a-f]{1,16})-([0-9a-f]{1,16})");

    static Future<Void> settle(
            ClientSession session, ShardHandle shard, QueueDefinition queue, String receipt, Settlement settlement) {
        Matcher parts = RECEIPT.matcher(receipt);
        if (!parts.matches()) {
            throw Refusal.invalid(Text.quote(receipt) + " is not a receipt");
        }
        if (HexFormat.fromHexDigitsToLong(parts.group(1)) != queue.id()) {
            throw Refusal.gone("the receipt is from another queue");
        }
        return shard.ask(
                session.loop(),
                new QueueCommand.SettleAndConfirm(
                        queue.id(),
                        HexFormat.fromHexDigitsToLong(parts.group(2)),
                        HexFormat.fromHexDigitsToLong(parts.group(3)),
                        settlement));
    }

    @Override
    public long sequence() {
        return Ids.sequence(handover.id());
    }

    @Override
    public int partition() {
        return -1;
    }

    @Override
    public int failures() {
        return handover.failures();
    }

    @Override
    public boolean redelivered() {
        return handover.redelivered();
    }

    @Override
    public String receipt() {
        return String.format("%x-%x-%x", consumer.queueId, handover.id(), handover.token());
    }

    @Override
    public void settle(Settlement settlement) {
        consumer.tell(new QueueCommand.Settle(consumer.queueId, handover.id(), handover.token(), settlement));
    }

    @Override
    public Future<Void> settleAndConfirm(Settlement settlement) {
        return consumer.shard.ask(
                consumer.loop,
                new QueueCommand.SettleAndConfirm(consumer.queueId, handover.id(), handover.token(), settlement));
    }

    public void enlist(boolean keepOnRollback) {
        consumer.tell(new QueueCommand.Enlist(consumer.queueId, handover.id(), handover.token(), keepOnRollback));
    }

    public void handBack() {
        consumer.tell(new QueueCommand.HandBack(consumer.queueId, handover.id(), handover.token(), consumer.id));
    }

    public static void enqueueIn(Work work, Message message, Consumer reader) {
        QueueConsumer target = (QueueConsumer) reader;
        work.add(target.shardIndex, new Op.Enqueue(message, new long[] {target.queueId}));
    }

    public void acceptIn(Work work) {
        work.add(consumer.shardIndex, new Op.Accept(consumer.queueId, handover.id(), handover.token()));
    }
}
