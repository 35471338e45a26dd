import type { JSX } from "preact";

export const Head = ({ columns }: { columns: string[] }): JSX.Element => (
  <thead>
    <tr>
      {columns.map((column) => (
        <th key={column} scope="col">
          {column}
        </th>
      ))}
    </tr>
  </thead>
);
