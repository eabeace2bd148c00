package io.crossdock.api.admin;

import io.crossdock.api.Message;
import io.crossdock.api.TopicFilter;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A session's view of what the whole cluster is doing. Unless a method says otherwise, it needs the role monitor. */
public interface Insight {
    /** A trace that is running on every node. It ends with its session, or once nobody drains it. */
    interface Trace {
        /** The events since the last call, oldest first. */
        Future<TraceEvent.Batch> drain();
    }

    /** Says where the message would go if this user sent it, and sends nothing. */
    Future<Explanation> explain(Message message, String user);

    /**
     * Needs an administrator, since events show the start of each body.
     *
     * @param filter a topic filter, {@code queue://PATTERN} or {@code log://PATTERN}; {@code #} alone is everything
     */
    Future<Trace> trace(String filter, @Nullable String selector);

    Future<QueueReport> report(String queue);

    Future<Overview> overview();

    /**
     * The rates and depths of a span that ends now, of a day at most.
     *
     * @param queue null for the totals. One queue's past needs only the right to see that queue.
     */
    Future<History> history(@Nullable String queue, long spanMillis);

    /**
     * The first entries of the tree of retained topics that the session may receive, in order. It needs no role.
     *
     * @param branch empty, or a branch's name with its last slash
     * @param part if it is not empty, the answer has the topics at any depth that hold it, whatever its case
     * @param after the last name of the page before, or empty
     */
    Future<List<TopicEntry>> topics(String branch, String part, String after, int limit);

    /** It leaves out a shard that is away. */
    Future<ResidentFigures> residentFigures();

    /** The busiest ways that messages took lately. They are counted only for a short while after each call. */
    Future<List<Flow>> flows();

    /** The addresses on which a message lately matched nothing, the latest first. */
    Future<List<Unmatched>> unmatched();

    /** The first connections whose id, protocol, name, user or address holds the text. */
    Future<ConnectionStatus.Page> connections(String match, ConnectionStatus.Order order, int limit);

    /** The latest first. */
    Future<List<Disconnect>> disconnects();

    /** Needs an administrator. */
    Future<Void> disconnect(String connection);

    /** The first retained messages after a topic, in order of topic. It needs only the right to subscribe. */
    Future<List<Message>> retained(TopicFilter filter, String afterTopic, int limit);

    /** Tells any running trace that a live message did not reach this client after all. It needs no right. */
    void traceDropped(Message message, String why);
}
