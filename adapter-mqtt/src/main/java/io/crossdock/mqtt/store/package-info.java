/** Sessions, wills and shared groups as they are stored between connections. */
@NullMarked
package io.crossdock.mqtt.store;

import org.jspecify.annotations.NullMarked;
