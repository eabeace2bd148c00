/** Parts that several adapters share. A plug-in may use them, and need not. */
@NullMarked
package io.crossdock.api.kit;

import org.jspecify.annotations.NullMarked;
