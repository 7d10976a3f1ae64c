import { describeCriterion, type ForestPlan, type UseCase } from "../../../tasks/forest/plan.ts";
import { listed, Pairs, Section } from "../parts/text.tsx";
import { ForestGraph } from "../tasks/forest-graph.tsx";

/** All that a forest's plan says, as its gate shows it. */
export function PlanDetail({ plan, changes }: { plan: ForestPlan; changes: readonly string[] }) {
  const rows = {
    "Since you approved it": listed(changes),
    Scope: listed(plan.scope),
    Roles: listed(plan.roles),
    Systems: listed(plan.systems),
    "Begins from": plan.base,
    "Limits of each task": listed(Object.entries(plan.limits).map((entry) => entry.join(" = "))),
    "Shared contracts": listed(plan.contracts.map(({ name, patterns }) => `${name}: ${patterns.join(", ")}`)),
  };
  return (
    <>
      <Section heading="The plan">
        <ForestGraph tasks={plan.tasks.map((task) => ({ ...task, status: "planned" }))} />
        <Pairs rows={rows} />
      </Section>
      <Section heading="Tasks, in the order of release">
        <ol className="use-cases">
          {plan.tasks.map((task) => (
            <Entry key={task.name} task={task} />
          ))}
        </ol>
      </Section>
    </>
  );
}

function Entry({ task }: { task: UseCase }) {
  const rows = {
    Goal: task.goal !== task.title && task.goal,
    Needs: task.needs.join(", "),
    Contracts: task.contracts.join(", "),
    Flow: task.flow.map((step, index) => `${index + 1}. ${step}`).join("\n"),
    Failures: listed(task.failures),
    Criteria: listed(task.criteria.map(describeCriterion)),
    Files: task.files.join(", "),
    Rollback: task.rollback,
  };
  return (
    <li>
      <h4>
        {task.title}{" "}
        <span className="quiet">
          {task.name} · {task.workflow}
        </span>
      </h4>
      <Pairs rows={rows} />
    </li>
  );
}
