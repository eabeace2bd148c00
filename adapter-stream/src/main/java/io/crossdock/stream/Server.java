package io.crossdock.stream;

import io.crossdock.api.AdapterHost;

/** What all connections share. */
record Server(AdapterHost host, Advertised advertised, TopicIds topicIds, Coordinators coordinators) {
    /** The one broker that clients see, which leads everything. */
    static final int NODE_ID = 1;
}
