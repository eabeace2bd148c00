package io.crossdock.api;

/**
 * A message that a browse saw.
 *
 * @param id its place in the queue's order, after which a browse can go on
 */
public record QueuedMessage(long id, int failures, boolean inFlight, Message message, long queueId) {
    public MessageId fullId() {
        return new MessageId(queueId, id);
    }

    public QueuedMessage withMessage(Message other) {
        return new QueuedMessage(id, failures, inFlight, other, queueId);
    }
}
