/** The hash of the engine's source. The launcher writes build.js. */
export declare const BUILD: string;
