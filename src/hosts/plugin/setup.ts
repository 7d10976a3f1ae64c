/** The part of a host with plugins that `init`, `uninstall` and `doctor` use. */
export interface PluginHost {
  readonly name: string;
  readonly title: string;
  /** Its folder in a project, and the one at home that shows that it is used. */
  readonly folder: string;
  readonly homeFolder: string;
  /** The file that loads our plugin, two levels inside `folder`. */
  readonly loader: string;
  /** What the host itself puts into `folder` once that exists. */
  readonly generated: readonly string[];
  /** What a person still has to do after `init`. */
  /** Whether the user has since put packages of their own among the generated files. */
  hasUsersPackages?(root: string): boolean;
  readonly nextSteps: readonly string[];
  /** Starts the host so that it loads its plugins but reaches no model. Returns why it failed, if it did. */
  exercise(cwd: string, env: NodeJS.ProcessEnv): Promise<string | undefined>;
  /** Why it may pass over a sound plugin. */
  readonly whySilent: string;
}
