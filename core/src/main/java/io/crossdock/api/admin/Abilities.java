package io.crossdock.api.admin;

import io.crossdock.api.Address;
import io.vertx.core.Future;
import java.util.List;

/** What a session may do, so that a tool can offer only that. It needs no right, and tells nothing of other users. */
public interface Abilities {
    /** What can be done with one queue, log or exchange. */
    enum Right {
        SEND,
        RECEIVE,
        MANAGE,
        PURGE
    }

    /** What a user can do somewhere in its namespace, though perhaps not under every name. */
    enum Ability {
        MONITOR,
        ADMINISTER,
        MONITOR_BROKER,
        ADMINISTER_BROKER,
        SEND,
        RECEIVE_TOPICS,
        CREATE_QUEUES,
        CREATE_LOGS,
        CREATE_EXCHANGES
    }

    List<Ability> all();

    /** For a queue that exists it goes by that queue's kind and owner, and for anything else by the name. */
    Future<List<Right>> rightsTo(Address address);

    /** Whether it may rewind or delete this group of a log. */
    boolean mayChangeGroup(String log, String group);
}
